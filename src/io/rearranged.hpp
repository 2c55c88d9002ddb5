// Arrays in files, seen with other axes or fewer frames. Nothing is read until it is asked for.
#pragma once

#include "src/io/array_source.hpp"

namespace ff::io {

constexpr int new_axis = -1;

/// Axis i of the result is axis axes[i] of the source, or has length 1 where that is new_axis.
/// Each of the source's axes occurs once.
Source with_axes(Source source, std::vector<int> axes);

/// The listed indices of the slowest axis.
Source select_frames(Source source, std::vector<Index> frames);

}  // namespace ff::io
