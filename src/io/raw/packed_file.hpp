// Files that gzip or the like has compressed whole, which no reader takes.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// Whether the file begins as those of gzip, bzip2, xz or zstd do.
bool is_packed(const Path& path);

/// Throws InputError, which says how to unpack it, if so.
void refuse_if_packed(const Path& path);

}  // namespace ff::io
