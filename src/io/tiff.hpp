#pragma once

#include "src/io/array_source.hpp"

namespace ff::io {

/// One grey page is [row, column]; several are [page, row, column]. Thumbnails are passed over.
Source open_tiff(const Path& path);

}  // namespace ff::io
