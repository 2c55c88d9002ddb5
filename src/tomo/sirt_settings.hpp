#pragma once

#include <cmath>

#include "src/solve/sirt.hpp"
#include "src/tomo/geometry/about_z.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"

namespace ff::tomo {

/// SIRT's thresholds for a geometry. ASTRA drops row and column sums below 1e-6; here that is
/// relative to one voxel's weight, so the unit of length does not matter. With a volume mask, rays
/// that cross less than a voxel of it are dropped too: their huge weights would fill its rim with
/// spikes.
///
/// The unmatched back-projection gives a ray that only grazes the volume's top or bottom as much
/// say over a voxel as one that crosses it. With the huge weight of its short path SIRT would
/// diverge, so no such path counts as shorter than half a voxel. Level parallel rays cannot graze
/// those faces.
inline SirtSettings sirt_settings(const Geometry& geometry, BackProjection back, bool volume_mask,
                                  double relaxation) {
  constexpr double negligible = 1e-6;
  const Vector3 voxel = geometry.voxel;
  const double side = std::min({voxel.x, voxel.y, is_about_z(geometry) ? voxel.x : voxel.z});
  const double back_weight = back == BackProjection::matched
                                 ? side
                                 : detector_map(geometry, geometry.views[0], back).weight;
  return {
      static_cast<float>(relaxation),
      static_cast<float>(side * (volume_mask ? 1 - 1e-3 : negligible)),
      static_cast<float>(back_weight * negligible),
      back == BackProjection::matched || is_about_z(geometry) ? 0 : static_cast<float>(side / 2)};
}

}  // namespace ff::tomo
