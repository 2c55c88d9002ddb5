// BART's arrays: name.hdr lists up to 16 dimensions, fastest first, and name.cfl holds complex64.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {

/// Opens an array by either file's name. Its shape is BART's dimensions reversed, without the
/// slowest ones that are 1. The header may name another file for the values.
Source open_cfl(const Path& file);

void write_cfl(const ArraySource& source, const RawFile& file);

/// `dimensions` are in BART's order.
void write_cfl_header(Shape dimensions, const Path& path);

}  // namespace ff::io
