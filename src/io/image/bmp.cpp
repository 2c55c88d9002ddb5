#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <fstream>

#include "src/io/files/pending_file.hpp"
#include "src/io/image/image_formats.hpp"
#include "src/io/raw/little_endian.hpp"

namespace ff::io {
namespace {

using std::uint16_t;
using std::uint32_t;

constexpr uint32_t file_header_bytes = 14;
constexpr uint32_t plain_header_bytes = 40;

constexpr Index bmp_row_bytes(Index width, Index bits) {
  return ceil_div(width * bits, 32) * 4;
}

class BmpReader {
 public:
  explicit BmpReader(const Path& path) : file_(path, std::ios::binary) {
    const auto header_bytes = number<uint32_t>(14);
    const auto compression = number<uint32_t>(30);
    const auto rows = number<std::int32_t>(22);
    start_ = number<uint32_t>(10);
    bits_ = number<uint16_t>(28);
    top_down_ = rows < 0;
    image_ = {std::abs(Index{rows}), number<std::int32_t>(18), 3};
    if (!file_) refuse_damaged_image(path, "its header is cut short");
    const bool has_masks = (compression == 3 || compression == 6) && bits_ % 16 == 0;
    if (header_bytes < plain_header_bytes || (compression != 0 && !has_masks) ||
        !std::set<Index>{1, 4, 8, 16, 24, 32}.contains(bits_)) {
      throw InputError(fmt::format(
          "{} is a compressed, OS/2 or damaged BMP.\nSave it as a plain BMP, or as a PNG.",
          path.string()));
    }
    check_image_size(path, image_);
    const Index needed = start_ + image_.height * bmp_row_bytes(image_.width, bits_);
    if (needed > static_cast<Index>(file_size(path))) {
      refuse_damaged_image(path, fmt::format("{} x {} pixels need {} bytes, but it has {}",
                                             image_.height, image_.width, needed, file_size(path)));
    }
    if (bits_ == 16) masks_ = {0x7C00, 0x3E0, 0x1F, 0};
    // Without a mask for it, the fourth byte of a pixel is only padding.
    const int masks = header_bytes > 52 || compression == 6 ? 4 : 3;
    for (int i = 0; has_masks && i < masks; ++i) masks_.at(i) = number<uint32_t>(54 + 4 * i);
    image_.alpha = masks_[3] != 0;
    if (bits_ <= 8) read_palette(Index{file_header_bytes} + header_bytes);
    if (!file_ || masks_[0] == 0 || masks_[1] == 0 || masks_[2] == 0) {
      refuse_damaged_image(path, "its colours are not described");
    }
  }

  Image read(ImagePart part) {
    if (part == ImagePart::header) return image_;
    image_.allocate();
    const Index length = bmp_row_bytes(image_.width, bits_);
    std::vector<char> stored(length + sizeof(uint32_t));
    file_.seekg(start_);
    for (Index row = 0; row < image_.height && file_.read(stored.data(), length); ++row) {
      Index sample = (top_down_ ? row : image_.height - 1 - row) * image_.width * image_.channels();
      for (Index x = 0; x < image_.width; ++x) {
        uint32_t pixel = 0;
        std::memcpy(&pixel, &stored[x * bits_ / 8], sizeof pixel);
        if (bits_ <= 8)
          pixel = palette_[pixel >> (8 - bits_ - x * bits_ % 8) & ((1U << bits_) - 1)];
        for (Index channel = 0; channel < image_.channels(); ++channel) {
          image_.bytes[sample++] = masked(pixel, masks_[channel]);
        }
      }
    }
    return std::move(image_);
  }

 private:
  template <class T>
  T number(Index offset) {
    T value{};
    file_.seekg(offset).read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  static std::uint8_t masked(uint32_t pixel, uint32_t mask) {
    const std::uint64_t white = mask >> std::countr_zero(mask);
    const std::uint64_t level = (pixel & mask) >> std::countr_zero(mask);
    return static_cast<std::uint8_t>(white == 255 ? level : (255 * level + white / 2) / white);
  }

  void read_palette(Index offset) {
    const Index used = number<uint32_t>(46);
    const Index count = std::min(used == 0 ? 256 : used, Index{1} << bits_);
    for (Index i = 0; i < count; ++i) palette_.at(i) = number<uint32_t>(offset + 4 * i) & 0xFFFFFF;
    const auto grey = [](uint32_t colour) { return colour == (colour & 0xFF) * 0x10101; };
    if (std::all_of(palette_.begin(), palette_.end(), grey)) image_.colours = 1;
  }

  std::ifstream file_;
  Image image_;
  Index start_ = 0;
  Index bits_ = 0;
  bool top_down_ = false;
  std::array<uint32_t, 4> masks_{0xFF0000, 0xFF00, 0xFF, 0};  ///< red, green, blue, alpha
  std::array<uint32_t, 256> palette_{};
};

}  // namespace

Image read_bmp(const Path& path, ImagePart part) {
  return BmpReader(path).read(part);
}

void write_bmp(const Image& image, const Path& path) {
  ensure(image.bits == 8 && !image.alpha, "a BMP is written with 8 bits and no alpha");
  const uint32_t greys = image.colours == 1 ? 256 : 0;
  const uint32_t start = file_header_bytes + plain_header_bytes + 4 * greys;
  const auto bits = static_cast<uint16_t>(8 * image.colours);
  std::string row(bmp_row_bytes(image.width, bits), '\0');
  const auto bytes = static_cast<uint32_t>(image.height * row.size());
  std::ofstream file(path, std::ios::binary);
  file << "BM" << packed(start + bytes, 0, start, plain_header_bytes)
       << packed(static_cast<uint32_t>(image.width), static_cast<uint32_t>(image.height))
       << packed(uint16_t{1}, bits, 0, bytes, 0, 0, greys, 0);
  for (uint32_t grey = 0; grey < greys; ++grey) file << packed(grey * 0x10101);
  for (Index y = image.height; y-- > 0;) {
    for (Index x = 0; x < image.width; ++x) {
      const std::uint8_t* const pixel = &image.bytes[(y * image.width + x) * image.colours];
      std::reverse_copy(pixel, pixel + image.colours, &row[x * image.colours]);
    }
    file << row;
  }
  file.close();
  if (!file) refuse_write(path, std::strerror(errno));
}

}  // namespace ff::io
