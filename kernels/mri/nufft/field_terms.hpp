// The factors of one term of the off-resonance operator, at each sample or at each voxel. A factor
// is a carrier, which all terms share, times the term's real profile at the sample's time or the
// voxel's frequency.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff::nufft {

/// A sample or a voxel. Its place along a profile is a knot and a fraction of the way to the next,
/// since one float32 would be too coarse for a tolerance of 1e-5.
struct alignas(16) TermPoint {
  Cx carrier;
  int knot;
  float fraction;

  /// A profile that is null counts as 1.
  [[nodiscard]] FF_HD float on(const float* profile) const {
    return profile == nullptr ? 1 : profile[knot] + fraction * (profile[knot + 1] - profile[knot]);
  }
};

struct TermFactors {
  View<const TermPoint> points;
  View<const float> profile{};
  Cx coefficient{1, 0};
  bool conjugate = false;

  /// Where it is given, point i is value order[i] of `to`; or, with `conjugate`, of `from`.
  View<const std::uint32_t> order{};
};

/// to [row, point] = factors [point] x from [row, point], added to `to` if `accumulate`.
void modulate(const TermFactors& factors, const View<const Complex>& from, const View<Complex>& to,
              bool accumulate);

/// product[i] = profile[i] x weights[order[i]]. Weights that are not given count as 1.
void weigh_by_profile(const View<const TermPoint>& points, const View<const float>& profile,
                      const View<const float>& weights, const View<const std::uint32_t>& order,
                      const View<float>& product);

namespace loops {

/// A task takes one point of `rows_at_once` rows, whose loads are in flight together.
struct Modulate {
  static constexpr int rows_at_once = 4;

  const TermPoint* points;
  Index count;
  Index rows;
  const float* profile;
  Cx coefficient;
  bool conjugate;
  bool accumulate;
  const std::uint32_t* order;
  const Cx* from;
  Cx* to;

  FF_HD void operator()(Index task) const {
    const Index first = task / count * rows_at_once;
    const Index i = task % count;
    const Index other = order == nullptr ? i : order[i];
    const Cx* const source = from + first * count + (conjugate ? other : i);
    Cx* const target = to + first * count + (conjugate ? i : other);
    const TermPoint point = points[i];
    const Cx plain = point.on(profile) * (coefficient * point.carrier);
    const Cx factor = conjugate ? conj(plain) : plain;
    Cx sums[rows_at_once] = {};
    for (int row = 0; row < rows_at_once; ++row) {
      if (first + row < rows)
        sums[row] = factor * source[row * count] + (accumulate ? target[row * count] : Cx{});
    }
    for (int row = 0; row < rows_at_once; ++row) {
      if (first + row < rows) target[row * count] = sums[row];
    }
  }
};

struct WeighByProfile {
  const TermPoint* points;
  const float* profile;
  const float* weights;
  const std::uint32_t* order;
  float* product;
  FF_HD void operator()(Index i) const {
    product[i] = points[i].on(profile) * (weights == nullptr ? 1 : weights[order[i]]);
  }
};

}  // namespace loops
}  // namespace ff::nufft
