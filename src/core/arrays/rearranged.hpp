// Arrays, seen with other axes or fewer frames. Nothing is read until it is asked for.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff {

constexpr int new_axis = -1;

/// Axis i of the result is axis axes[i] of the source, or has length 1 where that is new_axis.
/// Each of the source's axes occurs once.
Source with_axes(Source source, std::vector<int> axes);

Source reverse_axes(Source source);

/// Sub-array `number`, in row-major order, of those that the last `axes` axes form: frame n of a
/// stack, say. A source with fewer axes gets leading ones of length 1.
Source section_of(Source source, std::size_t axes, Index number);

/// How many such sub-arrays there are.
Index section_count(const Shape& shape, std::size_t axes);

/// The source with only the listed indices of its first axis.
Source select_frames(Source source, std::vector<Index> frames);

}  // namespace ff
