// A TIFF's pages as a viewer shows them.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// Turns pages [page, row, column] upright, by TIFF's Orientation of 1 to 8. With a `white` level
/// above 0, a stored value v becomes white - v.
Source as_displayed(Source pages, int orientation, double white);

}  // namespace ff::io
