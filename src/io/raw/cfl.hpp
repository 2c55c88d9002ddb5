// BART's arrays: name.hdr lists up to 16 dimensions, fastest first, and name.cfl holds complex64.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// From either file's name. Slowest axis first, without the slowest dimensions that are 1. The
/// header may name another file for the values.
Source open_cfl(const Path& file);

void write_cfl(const ArraySource& source, const Path& path);

/// `dimensions` are in BART's order.
void write_cfl_header(Shape dimensions, const Path& path);

}  // namespace ff::io
