// Deflated bytes, read at any offset without holding them all.
#pragma once

#include <optional>

#include "src/io/raw/stored_bytes.hpp"

namespace ff::io {

/// The `size` bytes that a range of `packed` unpacks to. With a `crc`, the stream is bare, as in a
/// ZIP file; without, it has zlib's header and checksum. Throws InputError where the range is too
/// short for that size.
Bytes inflated_bytes(std::string name, Bytes packed, Range range, Index size,
                     std::optional<std::uint32_t> crc = std::nullopt);

}  // namespace ff::io
