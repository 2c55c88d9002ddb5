// NumPy's .npy files.
#pragma once

#include "src/io/array_source.hpp"

namespace ff::io {

Source open_npy(const Path& path);

/// Writes float32 or complex64.
void write_npy(const ArraySource& source, const Path& path);

}  // namespace ff::io
