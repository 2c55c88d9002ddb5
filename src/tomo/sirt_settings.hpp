#pragma once

#include <cmath>

#include "src/solve/sirt.hpp"
#include "src/tomo/about_z.hpp"

namespace ff::tomo {

/// ASTRA drops row and column sums below 1e-6; here that is relative to one voxel's weight, so the
/// unit of length does not matter. With a volume mask, rays that cross less than a voxel of it are
/// dropped too: their huge weights would fill its rim with spikes.
inline SirtSettings sirt_settings(const Geometry& geometry, BackProjection back, bool volume_mask,
                                  double relaxation) {
  constexpr double negligible = 1e-6;
  const double side = std::min(geometry.voxel.x, geometry.voxel.y);
  const double back_weight = slice_geometry(geometry, {0, 1}, back).views[0].back_weight;
  return {static_cast<float>(relaxation),
          static_cast<float>(side * (volume_mask ? 1 - 1e-3 : negligible)),
          static_cast<float>(back_weight * negligible)};
}

}  // namespace ff::tomo
