// Checks a grid that was guessed from the views' names against the views themselves.
#pragma once

#include "src/holo/views/grey_views.hpp"

namespace ff::holo {

/// The difference between successive views jumps where a row ends. Throws InputError if it jumps
/// with another period, or if the views clearly go on in one row.
void check_row_length(GreyViews& views);

}  // namespace ff::holo
