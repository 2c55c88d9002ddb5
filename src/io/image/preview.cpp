#include "src/io/image/preview.hpp"

#include <cmath>

#include "src/core/arrays/rearranged.hpp"
#include "src/core/arrays/srgb.hpp"
#include "src/io/image/image_file.hpp"

namespace ff::io {
namespace {

float percentile(std::vector<float>& values, double percent) {
  const auto place =
      values.begin() + std::lround(percent / 100 * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// The value at `dark_percentile` and those below it get `darkest`; only NaN and -infinity are
/// darker.
struct Contrast {
  double dark_percentile = 0.5;
  double darkest = 0;
};

std::vector<std::uint8_t> to_grey(const std::vector<float>& values, Contrast contrast) {
  std::vector<float> finite = values;
  std::erase_if(finite, [](float value) { return !std::isfinite(value); });
  if (finite.empty()) finite = {0};
  double black = percentile(finite, contrast.dark_percentile);
  double white = percentile(finite, 99.9);
  if (black == white) {  // a small object on an even ground
    black = percentile(finite, 0);
    white = percentile(finite, 100);
  }
  std::vector<std::uint8_t> grey;
  grey.reserve(values.size());
  for (const float value : values) {
    const double share = (value - black) / (white - black);
    const double level = std::lerp(contrast.darkest, 255, share > 0 ? std::min(share, 1.0) : 0);
    grey.push_back(value > -INFINITY ? static_cast<std::uint8_t>(std::lround(level)) : 0);
  }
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
  const auto rows = static_cast<Index>(picture.size() / width);
  return {std::move(picture), rows, static_cast<Index>(width)};
}

void write_tiles(const std::vector<std::vector<float>>& tiles, std::size_t tile_width,
                 std::size_t columns, Contrast contrast, const Path& path) {
  const Sheet sheet = tiled(tiles, tile_width, columns);
  write_png(
      {.height = sheet.height, .width = sheet.width, .bytes = to_grey(sheet.values, contrast)},
      path);
}

}  // namespace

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
      // What is not positive was not measured. It becomes black, and does not set the scale.
      for (float& value : planes.back()) value = value > 0 ? std::log(value) : -INFINITY;
    }
  }
  const auto columns = flat ? static_cast<std::size_t>(std::ceil(std::sqrt(count))) : 3;
  write_tiles(planes, shape[shape.size() == 2 ? 1 : 2], columns, {10, 32}, path);
}

void write_light_preview(const View<const float>& light, const Path& path) {
  constexpr Index most_tiles = 16;
  const Index tiles = std::min(light.extent(0), most_tiles);
  const Index colours = light.extent(1);
  const Index pixels = light.extent(2) * light.extent(3);
  const std::vector<float> values = download(light);
  std::vector<float> ranked = values;
  // A few bright points on black set the scale themselves.
  const double white = std::max(percentile(ranked, 99.5), percentile(ranked, 100) / 4);
  Image image{.colours = static_cast<int>(colours)};
  for (Index colour = 0; colour < colours; ++colour) {
    std::vector<std::vector<float>> pictures(tiles);
    for (Index tile = 0; tile < tiles; ++tile) {
      const auto first =
          values.begin() + (tile * light.extent(0) / tiles * colours + colour) * pixels;
      pictures[tile].assign(first, first + pixels);
    }
    const Sheet sheet = tiled(pictures, light.extent(3),
                              tiles < 4 ? tiles : static_cast<Index>(std::ceil(std::sqrt(tiles))));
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
