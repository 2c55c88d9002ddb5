// Jitter: how far the picture has moved on the detector in each view.
#pragma once

#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// Returns [view, 2]: each view's shift in rows and in columns. The table is a list of column
/// shifts, or has both; a title line may name those in either order.
std::vector<double> read_shifts(const ArraySource& table, Index count);

/// Moves each view's detector by minus the table's shift, in pixels.
void apply_shifts(const ArraySource& table, std::vector<ViewVectors>& views);

}  // namespace ff::tomo
