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

/// Writes linear light [plane, colour, y, x], in one or three colours, as an sRGB picture with one
/// scale for all. Up to 16 evenly chosen planes stand side by side.
void write_light_preview(const View<const float>& light, const Path& path);

}  // namespace ff::io
