// Jitter: how far the picture has moved on the detector in each view.
#pragma once

#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// Moves each view's detector by minus the table's shift, in pixels. The table is a list of column
/// shifts, or [view, 2] with row and column shifts; a title line may name those in either order.
void apply_shifts(const ArraySource& table, std::vector<ViewVectors>& views);

}  // namespace ff::tomo
