#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// One grey page is [row, column]; several are [page, row, column]. They are upright, and
/// black is zero. Thumbnails are passed over.
Source open_tiff(const Path& path);

bool is_colour_tiff(const Path& path);

/// Whether a file's first four bytes are those of a TIFF or BigTIFF, in either byte order.
bool is_tiff_signature(const std::string& start);

}  // namespace ff::io
