// Between linear light and sRGB's coded values, both from 0 to 1 (IEC 61966-2-1).
#pragma once

#include <cmath>

namespace ff {

inline double linear_from_srgb(double coded) {
  return coded <= 0.04045 ? coded / 12.92 : std::pow((coded + 0.055) / 1.055, 2.4);
}

/// The 8-bit sRGB code of a linear intensity. Light beyond 1 is white.
inline int srgb_level(double linear) {
  if (!(linear < 1)) return linear >= 1 ? 255 : 0;
  const double coded =
      linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  return static_cast<int>(std::lround(255 * std::fmax(coded, 0)));
}

}  // namespace ff
