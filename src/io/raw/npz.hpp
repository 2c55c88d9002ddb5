// NumPy's .npz files: ZIP archives of .npy files.
#pragma once

#include "src/io/raw/named_array.hpp"

namespace ff::io {

/// Whether a file's first bytes are those of a ZIP archive.
bool is_zip_signature(std::string_view start);

/// Throws InputError where the archive is damaged, or has no .npy file.
std::vector<NamedArray> npz_arrays(const Path& path);

}  // namespace ff::io
