// NumPy's .npy files.
#pragma once

#include "src/io/raw/raw_array.hpp"
#include "src/io/raw/stored_bytes.hpp"

namespace ff::io {

Source open_npy(const Bytes& bytes);

/// Writes float32 or complex64.
void write_npy(const ArraySource& source, const RawFile& file);

}  // namespace ff::io
