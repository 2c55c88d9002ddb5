#include "src/io/image/image_file.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "src/io/image/image_formats.hpp"
#include "src/io/tiff/tiff.hpp"

namespace ff::io {

CFile open_c_file(const Path& path) {
  CFile file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (file) return file;
  throw InputError(fmt::format("cannot read {}: {}.\nCheck the name and the permissions.",
                               path.string(), std::strerror(errno)));
}

void refuse_damaged_image(const Path& path, const std::string& cause) {
  throw InputError(fmt::format("{} is truncated or damaged ({}).\nCopy or save it again.",
                               path.string(), cause));
}

void check_image_size(const Path& path, const Image& image, double pixels_per_byte) {
  constexpr Index longest = 65536;
  if (std::min(image.height, image.width) < 1 || std::max(image.height, image.width) > longest ||
      image.height * image.width > Index{1} << 31) {
    throw InputError(
        fmt::format("{} claims {} x {} pixels.\nThe limits are 1 to {} a side, and 2^31 in all.",
                    path.string(), image.height, image.width, longest));
  }
  if (static_cast<double>(image.height * image.width) <=
      pixels_per_byte * static_cast<double>(file_size(path))) {
    return;
  }
  refuse_damaged_image(path, fmt::format("{} bytes cannot hold {} x {} pixels", file_size(path),
                                         image.height, image.width));
}

int exif_orientation(std::string_view block) {
  const auto number = [&](Index offset, Index bytes) {
    Index value = 0;
    for (Index i = 0; i < bytes && offset + bytes <= std::ssize(block); ++i) {
      value = 256 * value +
              static_cast<std::uint8_t>(block[offset + (block[0] == 'M' ? i : bytes - 1 - i)]);
    }
    return value;
  };
  const Index directory = number(4, 4);
  for (Index entry = 0; entry < number(directory, 2); ++entry) {
    const Index at = directory + 2 + 12 * entry;
    if (number(at, 2) == 0x112) return static_cast<int>(number(at + 8, 2));
  }
  return 0;
}

Image read_image(const Path& path, ImagePart part) {
  std::string start(4, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), open_c_file(path).get()));
  if (start == "\x89PNG") return read_png(path, part);
  if (start.starts_with("BM")) return read_bmp(path, part);
  if (start.starts_with("\xFF\xD8")) return read_jpeg(path, part);
  if (is_tiff_signature(start)) return read_tiff_image(path, part);
  throw InputError(fmt::format(
      "{} is damaged, or not a PNG, BMP, JPEG or TIFF picture.\nSave it as one of those.",
      path.string()));
}

bool has_image_extension(const Path& path) {
  const std::set<std::string> known{".png", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff"};
  return known.contains(lower_case(path.extension().string()));
}

Image upright(Image image, int orientation) {
  if (orientation < 2 || orientation > 8) return image;
  const bool transposes = orientation > 4;
  const int mirrors = (orientation - 1) % 4;  // of the upright picture: none, x, both, y
  Image turned = image;
  if (transposes) std::swap(turned.height, turned.width);
  const Index bytes = image.pixel_bytes();
  for (Index row = 0; row < turned.height && !image.bytes.empty(); ++row) {
    for (Index column = 0; column < turned.width; ++column) {
      const Index y = mirrors >= 2 ? turned.height - 1 - row : row;
      const Index x = mirrors == 1 || mirrors == 2 ? turned.width - 1 - column : column;
      std::copy_n(&image.bytes[(transposes ? x * image.width + y : y * image.width + x) * bytes],
                  bytes, &turned.bytes[(row * turned.width + column) * bytes]);
    }
  }
  return turned;
}

}  // namespace ff::io
