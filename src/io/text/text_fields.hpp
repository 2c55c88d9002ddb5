// What one line of a text table holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ff::io {

/// Splits a line into fields, without its comment, and turns decimal commas into points.
std::vector<std::string> fields_of(std::string_view text);

/// Whether a line's fields, of which it has some, are words rather than values.
bool is_title(const std::vector<std::string>& fields);

}  // namespace ff::io
