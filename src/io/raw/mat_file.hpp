// MATLAB's MAT-files of level 5, which `save` writes unless it is given -v7.3 or -v4.
#pragma once

#include "src/io/raw/named_array.hpp"

namespace ff::io {

constexpr Index mat_header_bytes = 128;

/// Whether a file's first bytes are such a file's header, in either byte order.
bool is_mat_signature(std::string_view start);

/// The file's arrays, named and shaped as HDF5 shows those of version 7.3: a field of a struct is
/// /struct/field, and the dimensions are reversed.
std::vector<NamedArray> mat_arrays(const Path& path);

}  // namespace ff::io
