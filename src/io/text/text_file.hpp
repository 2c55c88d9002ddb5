// Text files as editors save them.
#pragma once

#include <string_view>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// Without line ends of any kind or a byte order mark, and with typeset minus signs made plain.
/// Throws InputError, which says that the file is not `expected`, unless it is text.
std::vector<std::string> read_lines(const Path& path, const std::string& expected = "text");

/// The parts between runs of separators.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// Without blanks at its ends, or a pair of quotes around it.
std::string trimmed(std::string_view text);

}  // namespace ff::io
