// Pictures in PNG, BMP, JPEG and TIFF files. Threads may read different files at once.
#pragma once

#include <cstring>
#include <optional>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// Levels as the file has them, with no colour management. Palettes are looked up, and depths
/// under 8 bits are stretched to 8.
struct Image {
  Index height = 0;
  Index width = 0;
  int colours = 1;  ///< 1 for grey, or 3 for red, green and blue
  bool alpha = false;
  int bits = 8;  ///< or 16, in this machine's byte order

  /// [row from the top, column, colour and then alpha]; empty where only the header was read.
  std::vector<std::uint8_t> bytes{};

  [[nodiscard]] Index channels() const { return colours + (alpha ? 1 : 0); }
  [[nodiscard]] Index pixel_bytes() const { return channels() * bits / 8; }
  [[nodiscard]] int white() const { return (1 << bits) - 1; }

  void allocate() { bytes.resize(height * width * pixel_bytes()); }

  [[nodiscard]] int level(Index sample) const {
    if (bits == 8) return bytes[sample];
    std::uint16_t wide = 0;
    std::memcpy(&wide, &bytes[2 * sample], sizeof wide);
    return wide;
  }

  void set_level(Index sample, int value) {
    const auto wide = static_cast<std::uint16_t>(value);
    if (bits == 8) {
      bytes[sample] = static_cast<std::uint8_t>(wide);
    } else {
      std::memcpy(&bytes[2 * sample], &wide, sizeof wide);
    }
  }
};

enum class ImagePart : std::uint8_t { header, whole };

/// The content tells the format. A picture is turned upright where its file asks for that. Throws
/// InputError where it is damaged, or over 65536 pixels a side or 2^31 in all.
Image read_image(const Path& path, ImagePart part = ImagePart::whole);

/// Whether its extension is that of one of these formats.
bool has_image_extension(const Path& path);

/// Turns and mirrors a picture as TIFF's and Exif's orientation, from 1 to 8, asks.
Image upright(Image image, int orientation);

/// Without alpha. A BMP has 8 bits.
void write_png(const Image& image, const Path& path);
void write_bmp(const Image& image, const Path& path);

/// Such as "108 x 192, 8-bit colour".
std::string describe(const Image& image);

}  // namespace ff::io
