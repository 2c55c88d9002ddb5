// A caller's trajectory, as the points that a grid takes.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

/// From coordinates [sample, 2 or 3] with kx first, times `scale` for cycles per pixel. Points are
/// wrapped into the band. Returns how many were not finite, or beyond `limit`; those become 0.
template <class Real>
Index make_points(const View<const Real>& coordinates, const KPoint& scale, double limit,
                  const View<KPoint>& points);

/// samples[coil, sample] *= weights[sample].
void weigh_samples(const View<const float>& weights, const View<Complex>& samples);

namespace loops {

template <class Real>
struct MakePoint {
  const Real* coordinates;
  Index axes;
  KPoint scale;
  double limit;
  KPoint* points;

  FF_HD double operator()(Index i) const {
    const Real* const own = coordinates + i * axes;
    const KPoint k{scale.x * own[0], scale.y * own[1], axes > 2 ? scale.z * own[2] : 0};
    const bool inside = fabs(k.x) <= limit && fabs(k.y) <= limit && fabs(k.z) <= limit;
    points[i] = inside ? KPoint{k.x - rint(k.x), k.y - rint(k.y), k.z - rint(k.z)} : KPoint{};
    return inside ? 0 : 1;
  }
};

struct WeighSample {
  const float* weights;
  Index count;
  Index coils;
  Cx* samples;

  FF_HD void operator()(Index i) const {
    for (Index coil = 0; coil < coils; ++coil)
      samples[coil * count + i] = weights[i] * samples[coil * count + i];
  }
};

}  // namespace loops
}  // namespace ff::nufft
