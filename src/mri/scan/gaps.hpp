// The gaps in a masked field map, whose steps would ring.
#pragma once

#include <span>

#include "kernels/core/shape.hpp"

namespace ff::mri {

/// Gives each gap in values [z, y, x] the value of about the nearest pixel that is none, if there
/// is one, and returns how many it filled. Gaps are not finite or, with `zeros`, 0; but a 0 between
/// a positive and a negative neighbour is a value.
Index fill_gaps(std::span<double> values, const Shape& shape, bool zeros);

}  // namespace ff::mri
