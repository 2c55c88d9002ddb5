// From the images that are solved for to those that are stored.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/mri/scan/image_geometry.hpp"

namespace ff::mri {

/// Crops images [..., z, y, x] on the device to `geometry.kept`, or surrounds them with zeros, and
/// returns them on the host, times a factor.
std::vector<Complex> kept_part(const View<const Complex>& images, const ImageGeometry& geometry,
                               double factor);

/// From the images of several sets of maps [series, set, voxel]: their root sum of squares, with
/// the phase of the first.
std::vector<Complex> combine_sets(const std::vector<Complex>& images, Index sets, Index series = 1);

/// Throws InputError unless a sink takes complex images of that `shape`, [series, z, y, x], or
/// those of each set, [series, set, z, y, x].
void require_images(const ArraySink& sink, Shape shape, Index sets);

/// Adds images [series, set, voxel] to such a sink, from series `first` on. A rank may have none.
/// Collective.
void store_images(Index first, const std::vector<Complex>& images, Index sets, ArraySink& sink);

}  // namespace ff::mri
