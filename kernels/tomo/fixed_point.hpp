// Positions between pixels or voxels, and the weights that interpolate there.
#pragma once

#include <cmath>
#include <cstring>

#include "kernels/core/backend.hpp"

namespace ff::tomo {

/// A fixed-point position with 32 bits of fraction. Float32 would be off by 1e-4 at column 2048,
/// and integer sums do not depend on how the work is divided.
using Fixed = std::int64_t;

FF_HD inline Fixed to_fixed(double position) {
  return static_cast<Fixed>(std::rint(position * 0x1p32));
}

FF_HD inline float to_float(Fixed position) {
  return static_cast<float>(position) * 0x1p-32F;
}

FF_HD inline int whole_part(Fixed position) {
  return static_cast<int>(position >> 32);
}

FF_HD inline float fraction(Fixed position) {
  const std::uint32_t one_plus = 0x3F800000U | (static_cast<std::uint32_t>(position) >> 9U);
  float value = 0;
  memcpy(&value, &one_plus, sizeof value);
  return value - 1;
}

/// Clamps. NaN gives `low`.
FF_HD inline float limited(float value, float low, float high) {
#ifdef __CUDA_ARCH__
  return fminf(fmaxf(value, low), high);
#else
  const float raised = value > low ? value : low;  // fmax would not vectorise
  return raised < high ? raised : high;
#endif
}

FF_HD inline float positive_part(float value) {
  return value > 0 ? value : 0;
}

/// The weight of linear interpolation, max(0, 1 - |distance| / width).
FF_HD inline float tent(float distance, float inverse_width = 1) {
  const float weight = 1 - std::fabs(distance) * inverse_width;
#ifdef __CUDA_ARCH__
  return __saturatef(weight);
#else
  return weight > 0 ? weight : 0;
#endif
}

}  // namespace ff::tomo
