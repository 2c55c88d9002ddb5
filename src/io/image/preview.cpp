#include "src/io/image/preview.hpp"

#include <cmath>

#include "src/core/arrays/rearranged.hpp"
#include "src/core/arrays/srgb.hpp"
#include "src/core/quantile.hpp"
#include "src/io/image/grey_scale.hpp"
#include "src/io/image/image_file.hpp"

namespace ff::io {
namespace {

std::vector<std::uint8_t> to_grey(const std::vector<float>& values, Contrast contrast) {
  const GreyScale scale = grey_scale_of(values, contrast);
  std::vector<std::uint8_t> grey(values.size());
  std::ranges::transform(values, grey.begin(), [&](float value) { return scale.level(value); });
  return grey;
}

constexpr std::size_t gap = 4;

std::vector<float> middle_planes(const ArraySource& array) {
  constexpr Index least_height = 8;
  const Shape& shape = array.shape();
  const auto width = static_cast<std::size_t>(shape.at(2));
  std::vector<float> picture;
  for (const std::size_t axis : {0, 1}) {
    const Index height = shape[1 - axis];
    const bool tallest = axis == 0 ? height >= shape[0] : height > shape[1];
    if (height < least_height && !tallest) continue;
    Box plane = whole_box(shape);
    plane[axis] = Range{0, 1}.shifted(shape[axis] / 2);
    const std::vector<float> values =
        array.info().complex ? read_magnitudes(array, plane) : read_values<float>(array, plane);
    if (!picture.empty()) picture.resize(picture.size() + gap * width, INFINITY);
    picture.insert(picture.end(), values.begin(), values.end());
  }

  return picture;
}

struct Sheet {
  std::vector<float> values;  ///< infinite between the tiles
  Index height;
  Index width;
};

/// Pictures of one size, in rows of `columns`.
Sheet tiled(const std::vector<std::vector<float>>& tiles, std::size_t tile_width,
            std::size_t columns) {
  const std::size_t width = columns * (tile_width + gap) - gap;
  const std::size_t height = tiles[0].size() / tile_width;
  std::vector<float> picture;
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    const std::size_t top = tile / columns * (height + gap);
    picture.resize((top + height) * width, INFINITY);
    for (std::size_t row = 0; row < height; ++row) {
      std::copy_n(&tiles[tile][row * tile_width], tile_width,
                  &picture[(top + row) * width + tile % columns * (tile_width + gap)]);
    }
  }
  const std::size_t rows = picture.size() / width;
  const std::size_t zoom = std::max<std::size_t>(std::min(300 / rows, 1200 / width), 1);
  std::vector<float> enlarged(zoom > 1 ? picture.size() * zoom * zoom : 0);
  for (std::size_t i = 0; i < enlarged.size(); ++i)
    enlarged[i] = picture[i / (width * zoom * zoom) * width + i / zoom % width];
  return {zoom > 1 ? std::move(enlarged) : std::move(picture), static_cast<Index>(rows * zoom),
          static_cast<Index>(width * zoom)};
}

/// The pictures of an array [..., y, x], without a border [y, x].
std::vector<float> cropped(const View<const float>& light, const Shape& border) {
  const std::vector<float> values = download(light);
  const Index height = light.extent(2);
  const Index width = light.extent(3);
  std::vector<float> inner;
  for (Index row = 0; row < light.size() / width; ++row) {
    if (row % height < border[0] || row % height >= height - border[0]) continue;
    inner.insert(inner.end(), values.begin() + row * width + border[1],
                 values.begin() + (row + 1) * width - border[1]);
  }
  return inner;
}

void write_tiles(const std::vector<std::vector<float>>& tiles, std::size_t tile_width,
                 std::size_t columns, Contrast contrast, const Path& path) {
  const Sheet sheet = tiled(tiles, tile_width, columns);
  write_png(
      {.height = sheet.height, .width = sheet.width, .bytes = to_grey(sheet.values, contrast)},
      path);
}

/// The middle of every density, as far out as any has a tenth of its peak, with a margin.
Range extent_of_particles(const ArraySource& array, Index modes) {
  const Index side = array.shape()[1];
  Index reach = 1;
  for (Index mode = 0; mode < modes; ++mode) {
    Box box = whole_box(array.shape());
    box[0] = {mode, mode + 1};
    const std::vector<float> values = read_values<float>(array, box);
    const float least = std::ranges::max(values) / 10;
    for (Index i = 0; i < std::ssize(values); ++i) {
      for (Index stride = 1; values[i] > least && stride < std::ssize(values); stride *= side)
        reach = std::max(reach, std::abs(i / stride % side - side / 2));
    }
  }
  reach += 2 + reach / 4;
  return {std::max<Index>(side / 2 - reach, 0), std::min(side / 2 + reach + 1, side)};
}

/// The sum of a cube over those indices of an axis.
std::vector<float> slab_of(const std::vector<float>& cube, Index side, Index stride, Range layers) {
  std::vector<float> sums(side * side);
  for (Index i = 0; i < std::ssize(cube); ++i) {
    const Index layer = i / stride % side;
    if (layer >= layers.begin && layer < layers.end)
      sums[i / stride / side * stride + i % stride] += cube[i];
  }
  return sums;
}

}  // namespace

void write_density_preview(const Source& array, const Path& path) {
  const bool flat = array->shape()[3] == 1;
  const Index modes = std::min<Index>(array->shape()[0], flat ? 64 : 8);
  const Range span = extent_of_particles(*array, modes);
  const Index side = span.size();
  std::vector<std::vector<float>> tiles;
  for (Index mode = 0; mode < modes; ++mode) {
    const std::vector<float> values =
        read_values<float>(*array, {{mode, mode + 1}, span, span, flat ? Range{0, 1} : span});
    if (flat) tiles.push_back(values);
    for (const Range layers :
         {Range{0, 1}.shifted(array->shape()[1] / 2 - span.begin), Range{0, side}}) {
      for (Index stride = 1; !flat && stride < std::ssize(values); stride *= side)
        tiles.push_back(slab_of(values, side, stride, layers));
    }
  }
  for (std::vector<float>& tile : tiles) {
    const float peak = std::ranges::max(tile);
    for (float& value : tile) value = peak > 0 ? std::max(value, 0.0F) / peak : 0;
  }
  write_tiles(tiles, side, flat ? static_cast<std::size_t>(std::ceil(std::sqrt(modes))) : 3,
              {0, 0, 100}, path);
}

void write_preview(const Source& array, const Path& path) {
  constexpr Index most_tiles = 16;
  const Index volumes = section_count(array->shape(), 3);
  const Index tiles = std::min(volumes, most_tiles);
  std::vector<std::vector<float>> pictures(tiles);
  for (Index tile = 0; tile < tiles; ++tile) {
    pictures[tile] = middle_planes(*section_of(array, 3, tile * volumes / tiles));
  }
  write_tiles(pictures, array->shape().back(),
              static_cast<std::size_t>(std::ceil(std::sqrt(tiles))), {}, path);
}

void write_log_preview(const Source& array, const Path& path) {
  constexpr Index most_volumes = 64;
  const Shape& shape = array->shape();
  const bool flat = shape.size() == 2 || shape.back() == 1;
  const Index count = shape.size() == 2 ? 1 : std::min(shape[0], most_volumes);
  std::vector<std::vector<float>> planes;
  for (Index volume = 0; volume < count; ++volume) {
    for (std::size_t across = 3; across > (flat ? 2 : 0); --across) {
      Box plane = whole_box(shape);
      if (shape.size() > 2) {
        plane[0] = {volume, volume + 1};
        plane[across] = Range{0, 1}.shifted(shape[across] / 2);
      }
      planes.push_back(read_values<float>(*array, plane));
      take_logarithms(planes.back());
    }
  }
  const auto columns = flat ? static_cast<std::size_t>(std::ceil(std::sqrt(count))) : 3;
  write_tiles(planes, shape[shape.size() == 2 ? 1 : 2], columns, {10, 32, 98}, path);
}

double white_of(const View<const float>& light) {
  std::vector<float> ranked = cropped(light, {light.extent(2) / 14, light.extent(3) / 14});
  if (std::ranges::max(ranked) == 0) ranked = download(light);
  // A few bright points on black set the scale themselves.
  return std::max(quantile(ranked, 0.995), quantile(ranked, 1) / 4);
}

void write_light_preview(const View<const float>& light, const Shape& border, const Path& path) {
  constexpr Index most_tiles = 16;
  const Index tiles = std::min(light.extent(0), most_tiles);
  const Index colours = light.extent(1);
  const Index width = light.extent(3) - 2 * border[1];
  const Index pixels = (light.extent(2) - 2 * border[0]) * width;
  const std::vector<float> values = cropped(light, border);
  const double white = white_of(light);
  Image image{.colours = static_cast<int>(colours)};
  for (Index colour = 0; colour < colours; ++colour) {
    std::vector<std::vector<float>> pictures(tiles);
    for (Index tile = 0; tile < tiles; ++tile) {
      const auto first =
          values.begin() + (tile * light.extent(0) / tiles * colours + colour) * pixels;
      pictures[tile].assign(first, first + pixels);
    }
    const Sheet sheet =
        tiled(pictures, width, tiles < 4 ? tiles : static_cast<Index>(std::ceil(std::sqrt(tiles))));
    image.height = sheet.height;
    image.width = sheet.width;
    image.allocate();
    for (Index i = 0; i < std::ssize(sheet.values); ++i) {
      image.set_level(i * colours + colour, srgb_level(sheet.values[i] / white));
    }
  }
  write_png(image, path);
}

}  // namespace ff::io
