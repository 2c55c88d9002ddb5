#pragma once

#include <array>

#include "src/core/arrays/array_source.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {

/// From the indices (x, y, z, 1) to millimetres towards the right, the front and the head.
using Affine = std::array<std::array<double, 4>, 3>;

constexpr Index longest_nifti_axis = 32767;

/// Writes magnitudes as NIfTI-1, in the source's order, under the shape [volume, z, y, x].
void write_nifti(const ArraySource& source, const Shape& shape, const Affine& affine,
                 const RawFile& file);

}  // namespace ff::io
