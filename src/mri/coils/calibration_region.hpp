// Which part of k-space the coil maps are found from. Places are in cells, or cycles per field of
// view, and in the order z, y, x.
#pragma once

#include <array>

#include "src/mri/nufft.hpp"

namespace ff::mri {

using Cells = std::array<double, 3>;

inline Cells cells_of(const KPoint& k, const Shape& image) {
  return {image[0] == 1 ? 0 : k.z * static_cast<double>(image[0]),
          k.y * static_cast<double>(image[1]), k.x * static_cast<double>(image[2])};
}

/// The cell of most energy, to which a field gradient or a phase ramp has moved the echo; but k = 0
/// unless that is clearly weaker. A spike does not count.
Cells find_echo(const Trajectory& positions, const std::vector<float>& energies,
                const Shape& image);

/// Whether samples at those places leave gaps of well over a cell close to their origin, as every
/// second arm of a spiral does. Even an image of low resolution is then aliased.
bool has_sparse_centre(const std::vector<Cells>& places, const Shape& image);

/// The box of at most `side` points along each axis that grows from `seed` through the points of an
/// array of `shape` that are `sampled`. It is empty if the seed is not.
Box sampled_box(const std::vector<bool>& sampled, const Shape& shape, const Shape& seed,
                Index side);

}  // namespace ff::mri
