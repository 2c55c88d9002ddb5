// The one place that calls FFTW. Its planner is not thread-safe, so making and destroying plans is
// locked here. Any number of threads may execute one plan at once, each on arrays of its own.
#pragma once

#include <complex>
#include <memory>
#include <vector>

#include "kernels/core/complex.hpp"

namespace ff {

/// The sign of the exponent. No transform is normalised.
enum class FftSign : std::int8_t { forward = -1, inverse = 1 };

/// A transform from arrays of `In` to arrays of `Out`. Plans are estimated and not measured, so
/// making one neither reads nor writes its arrays, and results repeat from run to run.
template <class In, class Out>
class FftwPlan {
 public:
  using Execute = void (*)(void* plan, In* from, Out* to);

  FftwPlan(std::shared_ptr<void> plan, Execute execute)
      : plan_(std::move(plan)), execute_(execute) {}

  /// The arrays are laid out and aligned as those that it was planned with.
  void operator()(In* from, Out* to) const { execute_(plan_.get(), from, to); }

 private:
  std::shared_ptr<void> plan_;
  Execute execute_;
};

/// Transforms `lines` complex lines that are interleaved as [position, line]. It may overwrite
/// `from`.
FftwPlan<Cx, Cx> plan_lines(int length, int lines, FftSign sign, Cx* from, Cx* to);

/// Between real values [..., n] and their frequencies [..., n/2 + 1], at any alignment. The inverse
/// overwrites the frequencies.
FftwPlan<float, Cx> plan_real_forward(const std::vector<int>& sides, float* from, Cx* to);
FftwPlan<Cx, float> plan_real_inverse(const std::vector<int>& sides, Cx* from, float* to);

using ComplexDouble = std::complex<double>;

/// Transforms one line in float64. It is meant for few uses, so it goes without SIMD, which makes
/// planning quicker.
FftwPlan<ComplexDouble, ComplexDouble> plan_exact_line(int length, FftSign sign,
                                                       ComplexDouble* from, ComplexDouble* to);

/// The type-1 cosine transform of one line in float64, in place and at any alignment.
FftwPlan<ComplexDouble, ComplexDouble> plan_exact_cosine(int length, ComplexDouble* line);

}  // namespace ff
