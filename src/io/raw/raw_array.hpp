// Arrays that a file stores as one run of numbers.
#pragma once

#include "src/core/arrays/number_type.hpp"
#include "src/io/raw/stored_bytes.hpp"

namespace ff::io {

/// Row-major, from byte `start` on. Throws InputError where the file is too short for the shape.
Source open_raw(const Path& path, const Shape& shape, NumberType type, Index start,
                bool from_bart = false);
Source open_raw(Bytes bytes, const Shape& shape, NumberType type, Index start,
                bool from_bart = false);

enum class RawValues : std::uint8_t { real, complex, magnitude };

/// Writes the header, and then all values as float32 in this machine's byte order.
void write_raw(const Path& path, const std::string& header, const ArraySource& source,
               RawValues kind);

}  // namespace ff::io
