// The pictures in the demo's gallery, each from one result.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/core/arrays/image.hpp"

namespace ff::jobs {

/// All of an array [..., y, x], but for that many pixels at each edge.
Box without_border(const Shape& shape, Index border);

/// The middle plane of an array [..., y, x].
Image slice_tile(const ArraySource& array);

/// One plane of linear light [plane, colour, y, x].
Image light_tile(const ArraySource& light, Index plane, Index border);

/// The first four frames of a file of photons on a square detector.
Image frames_tile(const std::string& name);

/// The lit surface of the first density of [mode, x, y, z], at a part of its peak.
Image surface_tile(const ArraySource& density);

}  // namespace ff::jobs
