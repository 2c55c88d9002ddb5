// Single values of projections in float64, straight from the definitions in three
// dimensions. They share no arithmetic with the kernels, and so can check them.
#pragma once

#include <functional>

#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// An element of a volume (z, y, x) or of projections (view, row, column). Only indices inside
/// the array, and with a weight above 0, are asked for.
using Lookup = std::function<double(Index, Index, Index)>;

/// Joseph's method: bilinear samples where the ray meets each plane of voxel centres across its
/// main axis, times the ray's length between two planes.
double forward_at(const Geometry& geometry, const Lookup& volume, Index view, Index row,
                  Index column);

/// One voxel of a back-projection. For a deforming sample the transpose needs the inverse field
/// too, to find the rays that pass near.
double back_at(const Geometry& geometry, const Lookup& projections, Index z, Index y, Index x,
               BackProjection back = BackProjection::voxel_driven);

/// One voxel after a SIRT step from `before`.
double sirt_at(const Geometry& geometry, const Lookup& data, const Lookup& before, Index z, Index y,
               Index x);

/// One voxel of FDK on a centred circular scan, by the direct convolution.
double fdk_at(const Geometry& geometry, const Lookup& data, Index z, Index y, Index x);

}  // namespace ff::tomo
