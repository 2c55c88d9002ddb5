// What the title of a text table says of its columns.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ff::io {

/// Whether a column's title is like "index", "No." or "view".
bool names_a_count(std::string_view title);

/// Whether the line is 0, or 0,1 and so on, as pandas titles columns that have no names.
bool numbers_its_columns(std::string_view line);

/// The first line that is not empty, if it is a title although it holds only numbers.
std::optional<std::size_t> title_of_numbers(const std::vector<std::string>& lines);

}  // namespace ff::io
