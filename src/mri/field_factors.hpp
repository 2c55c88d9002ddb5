// A short sum for the off-resonance phase, between the times t and the frequencies f:
//   exp(-2 pi i f t) = carrier(t) carrier(f) sum over l of coefficient[l] p_l(v) p_l(u)
// With t = t0 + T v and f = f0 + F u, for u and v from -1 to 1, the carriers are exp(-2 pi i f0 t)
// and exp(-2 pi i F u t0). What remains is exp(-i c u v), with c = 2 pi F T. It is symmetric, so
// its singular vectors, the profiles p_l, are real and the same on both sides.
#pragma once

#include <optional>

#include "kernels/mri/nufft/field_terms.hpp"

namespace ff::mri {

constexpr Index most_field_terms = 128;

struct FieldFactors {
  /// Takes the fewest terms whose largest error is within the tolerance, or else `terms`. Throws
  /// InputError where that would be too many.
  FieldFactors(const std::vector<double>& seconds, const std::vector<double>& hertz,
               double tolerance, std::optional<Index> terms);

  std::vector<nufft::TermPoint> samples;
  std::vector<nufft::TermPoint> voxels;
  std::vector<Cx> coefficients;
  std::vector<float> profiles;  ///< [term, knot], at evenly spaced knots from -1 to 1
  double error = 0;             ///< the largest, at any time and frequency in their ranges
};

}  // namespace ff::mri
