// Reads boxes of an array that a file stores as one run of numbers, on all of a rank's cores.
#pragma once

#include "src/io/number_type.hpp"

namespace ff::io {

/// The array is row-major, from byte `start` of the open file on. Throws InputError where the file
/// cannot be read, or ends too early.
void read_runs(int descriptor, Index start, NumberType type, const ArrayInfo& array, const Box& box,
               Destination to);

}  // namespace ff::io
