// Which way a tilt series' axis runs, which its file does not say.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::tomo {

enum class TiltAxis : std::uint8_t { unknown, vertical, horizontal };

/// A turn moves nothing along the axis, so the sums across the axis are alike in all views, but for
/// a shift. From eight of the frames [view, row, column].
TiltAxis find_tilt_axis(const ArraySource& frames);

}  // namespace ff::tomo
