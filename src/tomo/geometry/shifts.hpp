// Jitter: how far the picture has moved on the detector in each view.
#pragma once

#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// Moves the detectors against the table's shifts, in pixels. It is a list of column shifts, or has
/// rows and columns as [view, 2]; a title line may name them in either order.
void apply_shifts(const ArraySource& table, std::vector<ViewVectors>& views);

}  // namespace ff::tomo
