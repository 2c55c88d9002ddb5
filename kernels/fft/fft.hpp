#pragma once

#include <memory>

#include "kernels/core/array.hpp"

namespace ff {

/// The length with all its prime factors 2, 3 and 5 divided out.
constexpr Index rough_part(Index length) {
  for (const Index prime : {2, 3, 5}) {
    while (length % prime == 0) length /= prime;
  }
  return length;
}

/// Whether a length has no prime factor over 5. The program's own FFTs need such lengths, or are
/// fastest at them.
constexpr bool is_smooth(Index length) {
  return rough_part(length) == 1;
}

/// The least smooth multiple of `unit` that is at least `least`. `unit` must be smooth.
constexpr Index smooth_length(Index least, Index unit) {
  Index units = ceil_div(least, unit);
  while (!is_smooth(units)) ++units;
  return units * unit;
}

/// Unnormalised transforms between `signal` [item, ..., n] and `spectrum` [item, ..., n/2 + 1],
/// over all axes but the first. Both must outlive the plan. The forward sign is -1.
class RealFft {
 public:
  virtual ~RealFft() = default;
  virtual void forward() = 0;
  /// Also overwrites the spectrum.
  virtual void inverse() = 0;
};

std::unique_ptr<RealFft> plan_real_fft(const View<float>& signal, const View<Complex>& spectrum);

std::unique_ptr<RealFft> plan_real_fft(Cuda, const View<float>& signal,
                                       const View<Complex>& spectrum);

}  // namespace ff
