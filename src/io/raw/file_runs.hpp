// Reads boxes of an array that a file stores as one run of numbers, on all of a rank's cores.
#pragma once

#include "src/core/arrays/number_type.hpp"
#include "src/io/raw/stored_bytes.hpp"

namespace ff::io {

/// The array is row-major, from byte `start` on. The reader must serve many threads.
void read_runs(const StoredBytes::Reader& read, Index start, NumberType type, const Shape& shape,
               const Box& box, Destination to);

}  // namespace ff::io
