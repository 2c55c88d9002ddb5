// Any scan, restated in voxel and pixel indices for the ray projector.
#pragma once

#include "kernels/tomo/ray/ray_projector.hpp"
#include "src/tomo/decomposition.hpp"

namespace ff::tomo {

DetectorMap detector_map(const Geometry& geometry, const ViewVectors& view,
                         BackProjection back = BackProjection::unweighted);

RayView ray_view(const Geometry& geometry, const ViewVectors& view);

/// Without the fields, which the caller puts on the device.
RayGeometry ray_geometry(const Geometry& geometry, const Share& share, BackProjection back);

/// How far beyond its voxels' centres the volume can cast a shadow, in voxels along x, y and z.
Vector3 shadow_margin(const Geometry& geometry);

/// The rows around those that some slices' corners land on, in any view.
Range rows_in_shadow(const Geometry& geometry, Range slices);

}  // namespace ff::tomo
