// Any scan, restated in voxel and pixel indices for the ray projector.
#pragma once

#include "kernels/tomo/ray/ray_projector.hpp"
#include "src/tomo/decomposition.hpp"

namespace ff::tomo {

DetectorMap detector_map(const Geometry& geometry, const ViewVectors& view,
                         BackProjection back = BackProjection::unweighted);

RayView ray_view(const Geometry& geometry, const ViewVectors& view);

/// A share's geometry, without the deformation fields, which the caller puts on the device.
RayGeometry ray_geometry(const Geometry& geometry, const Share& share, BackProjection back);

/// How far beyond its voxels' centres the volume can cast a shadow, in voxels along x, y and z.
Vector3 shadow_margin(const Geometry& geometry);

/// The detector rows onto which these slices, with their shadow_margin, project in any of these
/// views.
Range rows_in_shadow(const Geometry& geometry, Range slices, Range views);

}  // namespace ff::tomo
