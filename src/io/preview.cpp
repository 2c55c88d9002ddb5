#include "src/io/preview.hpp"

#include <png.h>

#include <cmath>

#include "src/io/pending_file.hpp"
#include "src/io/rearranged.hpp"

namespace ff::io {
namespace {

float percentile(std::vector<float>& values, double percent) {
  const auto place =
      values.begin() + std::lround(percent / 100 * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

std::vector<std::uint8_t> to_grey(const std::vector<float>& values) {
  std::vector<float> finite = values;
  std::erase_if(finite, [](float value) { return !std::isfinite(value); });
  if (finite.empty()) finite = {0};
  double black = percentile(finite, 0.5);
  double white = percentile(finite, 99.9);
  if (black == white) {  // a small object on an even ground
    black = percentile(finite, 0);
    white = percentile(finite, 100);
  }
  std::vector<std::uint8_t> grey;
  grey.reserve(values.size());
  for (const float value : values) {
    const double level = 255 * (value - black) / (white - black);
    grey.push_back(level > 0 ? static_cast<std::uint8_t>(std::lround(std::min(level, 255.0))) : 0);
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

}  // namespace

void write_preview(const Source& array, const Path& path) {
  constexpr Index most_tiles = 16;
  const Index volumes = section_count(array->shape(), 3);
  const Index tiles = std::min(volumes, most_tiles);
  const auto columns = static_cast<Index>(std::ceil(std::sqrt(tiles)));
  const auto tile_width = static_cast<std::size_t>(array->shape().back());
  const std::size_t width = columns * (tile_width + gap) - gap;
  std::vector<float> picture;
  for (Index tile = 0; tile < tiles; ++tile) {
    const std::vector<float> values = middle_planes(*section_of(array, 3, tile * volumes / tiles));
    const std::size_t height = values.size() / tile_width;
    const std::size_t top = tile / columns * (height + gap);
    picture.resize((top + height) * width, INFINITY);
    for (std::size_t row = 0; row < height; ++row) {
      std::copy_n(&values[row * tile_width], tile_width,
                  &picture[(top + row) * width + tile % columns * (tile_width + gap)]);
    }
  }

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.format = PNG_FORMAT_GRAY;
  image.flags = PNG_IMAGE_FLAG_FAST;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(picture.size() / width);
  if (png_image_write_to_file(&image, path.c_str(), 0, to_grey(picture).data(), 0, nullptr) == 0) {
    refuse_write(path, image.message);
  }
}

}  // namespace ff::io
