#include "src/tomo/geometry/shifts.hpp"

#include <fmt/format.h>

namespace ff::tomo {
namespace {

/// For each of the table's columns, whether it shifts along v.
std::vector<bool> vertical_columns(const ArraySource& table, Index count) {
  std::vector<bool> is_vertical;
  for (std::string word : lower_words(table.info().title)) {
    for (const std::string_view filler : {"shifts", "shift", "offset", "delta"}) {
      if (const std::size_t at = word.find(filler); at != std::string::npos)
        word.erase(at, filler.size());
    }
    if (word.starts_with('d')) word.erase(0, 1);
    if (word == "y" || word == "z" || word == "v" || word == "row" || word == "rows" ||
        word.starts_with("vert"))
      is_vertical.push_back(true);
    if (word == "x" || word == "u" || word == "h" || word == "col" || word.starts_with("column") ||
        word.starts_with("horiz"))
      is_vertical.push_back(false);
  }
  if (is_vertical.empty()) return count == 1 ? std::vector{false} : std::vector{true, false};
  if (std::ssize(is_vertical) == count && (count == 1 || is_vertical[0] != is_vertical[1]))
    return is_vertical;
  throw InputError(
      fmt::format("{} has the title \"{:.80}\", which does not say what its {} column(s) "
                  "hold.\nCall them row and column, or drop the title.",
                  table.name(), table.info().title, count));
}

}  // namespace

std::vector<double> read_shifts(const ArraySource& table, Index count) {
  const Shape& shape = table.shape();
  const bool list = shape == Shape{count} || shape == Shape{count, 1} || shape == Shape{1, count};
  if (!list && shape != Shape{count, 2}) {
    throw InputError(
        fmt::format("{} is {}, but there are {} views.\nGive a line per view: its shift in "
                    "columns, or in rows and then columns.{}",
                    table.name(), describe_shape(shape), count, table.info().note_on_title));
  }
  const std::vector<bool> vertical = vertical_columns(table, list ? 1 : 2);
  const std::vector<double> shifts = read_values<double>(table, whole_box(shape));
  bool counted = !list && count > 4 && (shifts[0] == 0 || shifts[0] == 1);
  for (Index view = 1; counted && view < count; ++view)
    counted = shifts[2 * view] == shifts[2 * view - 2] + 1;
  if (counted) {
    throw InputError(fmt::format(
        "{}: the first column counts the views, where a shift belongs.\nRemove it.", table.name()));
  }
  std::vector<double> both(2 * count);
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    if (!std::isfinite(shifts[i])) {
      throw InputError(fmt::format("{}: the shift of view {} is {}.\nCorrect it.", table.name(),
                                   i / vertical.size(), shifts[i]));
    }
    both[2 * (i / vertical.size()) + (vertical[i % vertical.size()] ? 0 : 1)] = shifts[i];
  }
  return both;
}

void apply_shifts(const ArraySource& table, std::vector<ViewVectors>& views) {
  const std::vector<double> shifts = read_shifts(table, std::ssize(views));
  for (std::size_t i = 0; i < views.size(); ++i)
    views[i].middle = views[i].middle - shifts[2 * i] * views[i].v - shifts[2 * i + 1] * views[i].u;
}

}  // namespace ff::tomo
