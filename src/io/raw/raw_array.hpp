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

/// The file to write, or one of that many parts of it, which ranks may write at the same time. The
/// first has the header. Parts need a file that exists, and is empty before any is written.
struct RawFile {
  RawFile(Path file, int own = 0, int count = 1) : path(std::move(file)), part(own), parts(count) {}

  Path path;
  int part;
  int parts;
};

/// Writes the header, and then all values as float32 in this machine's byte order.
void write_raw(const RawFile& to, const std::string& header, const ArraySource& source,
               RawValues kind);

}  // namespace ff::io
