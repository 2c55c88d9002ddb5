// A picture on the host.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstring>
#include <vector>

#include "kernels/core/shape.hpp"

namespace ff {

/// Pixel values as the file has them, with no colour management. Palettes are looked up, and depths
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

/// Such as "108 x 192, 8-bit colour".
inline std::string describe_image(const Image& image) {
  return fmt::format("{} x {}, {}-bit {}{}", image.height, image.width, image.bits,
                     image.colours == 1 ? "grey" : "colour", image.alpha ? " with alpha" : "");
}

}  // namespace ff
