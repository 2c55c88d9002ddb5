// Text files as editors save them.
#pragma once

#include <string_view>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// The file's lines, without line ends of any kind or a byte order mark. Throws InputError, which
/// says that the file is not `expected`, unless it is text.
std::vector<std::string> read_lines(const Path& path, const std::string& expected = "text");

}  // namespace ff::io
