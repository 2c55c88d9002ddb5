// Pictures of results. Small ones are enlarged by a whole factor, to at most 300 x 1200 pixels.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// Writes a grey PNG of a 3-D array: its middle plane across the first axis and, below that, across
/// the second. A plane under 8 values high is left out unless both are. Black and white are the
/// 0.5th and 99.9th percentiles. Complex values show their magnitude. Of an array with more axes,
/// up to 16 evenly chosen volumes stand side by side.
void write_preview(const Source& array, const Path& path);

/// As write_preview on a logarithmic scale, for a picture or for cubes [mode, x, y, z]. A cube
/// makes a row of its central planes across z, y and x. Where z has length 1, the modes stand side
/// by side.
void write_log_preview(const Source& array, const Path& path);

/// Of densities [mode, x, y, z] with the particle in their middle, cropped to it and on a linear
/// scale: the central planes across z, y and x, and below them the projections. Squares stand side
/// by side.
void write_density_preview(const Source& array, const Path& path);

/// The intensity that a picture of linear light [plane, colour, y, x] shows as white. The edges,
/// where a hologram may put its spare light, do not count.
double white_of(const View<const float>& light);

/// Writes such light, in one or three colours, as an sRGB picture with one scale for all and
/// without a border [y, x]. Up to 16 evenly chosen planes stand side by side.
void write_light_preview(const View<const float>& light, const Shape& border, const Path& path);

}  // namespace ff::io
