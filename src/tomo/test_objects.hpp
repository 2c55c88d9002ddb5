// The objects that `simulate` and `bench` use, scaled to a volume's shape.
#pragma once

#include "kernels/tomo/phantom.hpp"
#include "src/tomo/geometry/deformation.hpp"

namespace ff::tomo {

/// A shell with inclusions, holes and a row of small beads, with no symmetry. It stays inside the
/// circle that every view covers, and passes about a fifth of the beam.
std::vector<Ellipsoid> absorbing_specimen(const Shape& volume);

/// An upright rod of foam with pores of all sizes and some dense grains, which absorbs about as
/// much.
std::vector<Ellipsoid> absorbing_foam(const Shape& volume);

/// Three Gaussian blobs: the object on which other packages are timed for comparison.
std::vector<Ellipsoid> benchmark_blobs(const Shape& volume);

/// A deformation with two keys: zero, and then a smooth twist, bend and squeeze whose largest
/// component is `largest` voxels.
KeyFields test_warp(const Shape& volume, double largest);

}  // namespace ff::tomo
