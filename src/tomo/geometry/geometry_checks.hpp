// What a geometry must satisfy. Each check throws InputError, and names `source` as the cause.
#pragma once

#include <string>

#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// Every view has a detector that its rays can meet. The volume and the voxel are not looked at.
void check_views(const Geometry& geometry, const std::string& source);

/// Voxels and pixels are within the kernels' limits, and no source lies in the volume.
void check_volume(const Geometry& geometry, const std::string& source);

/// Every ray crosses its view's planes, as the forward projection and its transpose need.
void check_cone_angle(const Geometry& geometry, const std::string& source);

/// Whether no source lies in the volume, or within two voxels of it.
bool clears_sources(const Geometry& geometry);

}  // namespace ff::tomo
