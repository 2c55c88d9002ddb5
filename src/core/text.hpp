// Words and numbers, as users write them and as messages show them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/core/shape.hpp"

namespace ff {

using Texts = std::vector<std::string>;

/// For names and keywords whose letter case means nothing.
std::string lower_case(std::string text);

/// The parts between runs of separators.
Texts split(std::string_view text, std::string_view separators);

/// Removes the blanks at a text's ends, and a pair of quotes around it.
std::string trimmed(std::string_view text);

/// The text's runs of letters, in lower case.
Texts lower_words(std::string_view text);

/// The words of a title or a comment, without the units in brackets.
Texts words_of(std::string_view title);

/// Each column's title, without quotes; empty for a column that has none.
Texts column_titles(std::string_view line);

/// Whether a column's title is like "level" or "gray value": what is sent to a display.
bool names_a_level(std::string_view title);

/// Replaces typeset minus signs (U+2212), as in numbers copied from a document, by hyphens.
std::string with_plain_minus(std::string text);

/// The whole text as a decimal number, whatever the locale.
std::optional<double> parse_number(std::string_view text);

/// Parses a size such as "16GB" or "1.5 GiB"; nothing for an empty text. Throws InputError, which
/// names `label`, for any other.
std::optional<Index> parse_bytes(const std::string& text, const std::string& label);

/// Such as "181 x 2 x 640".
std::string describe_shape(const Shape& shape);

/// Such as "views 0-90", or "no views".
std::string describe_range(const std::string& things, Range range);

/// Such as "1.07 GB".
std::string describe_bytes(Index bytes);

/// Such as "12.3 s", "4 min 05 s" or "2 h 10 min".
std::string describe_seconds(double seconds);

}  // namespace ff
