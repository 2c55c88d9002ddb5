// Small tables of numbers, as people type them and spreadsheets save them.
#pragma once

#include <optional>
#include <string_view>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// A table [line, column], or [line] where it has one column. Blanks, commas or semicolons separate
/// the numbers; between blanks or semicolons a comma is the decimal mark. Title lines at the top,
/// empty lines, comments from # or %, and first columns that by their titles only number the rows
/// are passed over.
Source open_text_table(const Path& path);

/// Where a list is wanted: the second column of a text table whose first counts the rows, whatever
/// its title, with a warning. Any other array comes back as it is.
Source without_numbering(const Source& list);

struct CountedTable {
  std::vector<double> heading;  ///< begins with the count of rows; empty if the file has none
  Source rows;
};

/// A text table that may begin with a shorter line, or a comment, which counts the rows.
CountedTable open_counted_table(const Path& path);

}  // namespace ff::io
