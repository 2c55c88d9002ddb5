#include "src/io/text/text_titles.hpp"

#include <array>

#include "src/core/text.hpp"
#include "src/io/text/text_fields.hpp"

namespace ff::io {
namespace {

bool begins_with_empty_cell(std::string_view line) {
  if (line.starts_with("\"\"")) line.remove_prefix(2);
  return line.find_first_of(",;\t") == 0;
}

/// As pandas writes every real number.
bool has_only_reals(const std::string& line) {
  return std::ranges::all_of(fields_of(line), [](const std::string& field) {
    return field.find_first_of(".e") != std::string::npos;
  });
}

}  // namespace

bool names_a_count(std::string_view title) {
  constexpr std::array counts{"frame", "i",    "id",         "idx",    "image",   "index",
                              "n",     "no",   "nr",         "num",    "number",  "pixel",
                              "point", "proj", "projection", "sample", "unnamed", "view"};
  const std::vector<std::string> words = lower_words(title);
  return !words.empty() && std::ranges::all_of(words, [&](const std::string& word) {
    return std::ranges::count(counts, word) > 0;
  });
}

bool numbers_its_columns(std::string_view line) {
  const std::vector<std::string> titles = split(line, ",;\t \"");
  for (std::size_t column = 0; column < titles.size(); ++column) {
    if (titles[column] != std::to_string(column)) return false;
  }
  return !titles.empty();
}

std::optional<std::size_t> title_of_numbers(const std::vector<std::string>& lines) {
  const auto filled = [](const std::string& line) { return !line.empty(); };
  const auto title = std::ranges::find_if(lines, filled);
  if (title == lines.end()) return std::nullopt;
  const auto below = std::find_if(title + 1, lines.end(), filled);
  const std::vector<std::string> names = fields_of(*title);
  if (below == lines.end() || names.empty() || is_title(names)) return std::nullopt;
  const std::vector<std::string> row = fields_of(*below);
  const bool indented = title->starts_with(' ') && numbers_its_columns(*title);
  const bool over_index =
      row.size() == names.size() + 1 &&
      (indented || (begins_with_empty_cell(*title) && !begins_with_empty_cell(*below)));
  // People type 0 or 0,1 as a first row too, but not 0 above 0.0.
  const bool over_reals = numbers_its_columns(*title) && row.size() == names.size() &&
                          (row.size() > 2 || row[0] == "0.0") &&
                          std::all_of(below, lines.end(), has_only_reals);
  if (!over_index && !over_reals) return std::nullopt;
  return title - lines.begin();
}

}  // namespace ff::io
