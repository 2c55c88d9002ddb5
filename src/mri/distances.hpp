// Distances in k-space and in the scanner.
#pragma once

#include <array>
#include <cmath>

#include "src/mri/nufft.hpp"

namespace ff::mri {

inline KPoint operator-(const KPoint& a, const KPoint& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

inline double length_of(const KPoint& k) {
  return std::sqrt(k.x * k.x + k.y * k.y + k.z * k.z);
}

inline double apart(const std::array<double, 3>& a, const std::array<double, 3>& b) {
  return length_of({a[0] - b[0], a[1] - b[1], a[2] - b[2]});
}

/// Allows for float32, and for five decimals in a text file, at 2048 pixels.
inline bool is_whole(double cells) {
  return std::abs(cells - std::rint(cells)) < 0.02;
}

}  // namespace ff::mri
