#pragma once

#include <memory>

#include "kernels/core/array.hpp"

namespace ff {

/// Unnormalised 1-D transforms between the rows of `signal` [row, n] and `spectrum`
/// [row, n/2 + 1], which must outlive the plan. The forward sign is -1.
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
