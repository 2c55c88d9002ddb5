// Many TIFF files as one array.
#pragma once

#include "src/io/files/numbered_names.hpp"

namespace ff::io {

/// The TIFF files of a folder or a pattern, without hidden ones. Throws InputError if there are
/// none.
std::set<Path> tiff_files(const Path& name);

/// The files' pages as [page, row, column], in the order of the names' numbers. `name` is for
/// messages. A file that does not fit the first may be refused only when it is read.
Source open_tiff_series(const std::string& name, const std::set<Path>& files);

/// The same for files whose order is known.
Source open_tiff_list(const std::string& name, std::vector<Path> files);

}  // namespace ff::io
