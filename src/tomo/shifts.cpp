#include "src/tomo/shifts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ff::tomo {
namespace {

/// For each of the table's columns, whether it shifts along v.
std::vector<bool> vertical_columns(const io::ArraySource& table, Index count) {
  const std::vector<std::string>& names = table.info().column_names;
  std::vector<bool> is_vertical;
  for (const std::string& name : names) {
    std::string word = io::lower_case(name.substr(0, name.find_first_of("([/")));
    for (const std::string_view filler : {"shifts", "shift", "offset", "pixels", "px"}) {
      if (const std::size_t at = word.find(filler); at != std::string::npos)
        word.erase(at, filler.size());
    }
    std::erase_if(word, [](char letter) { return letter < 'a' || letter > 'z'; });
    if (word.starts_with('d')) word.erase(0, 1);
    if (word == "y" || word == "z" || word == "v" || word.starts_with("row") ||
        word.starts_with("ver"))
      is_vertical.push_back(true);
    if (word == "x" || word == "u" || word == "h" || word.starts_with("col") ||
        word.starts_with("hor"))
      is_vertical.push_back(false);
  }
  if (is_vertical.empty()) return count == 1 ? std::vector{false} : std::vector{true, false};
  if (std::ssize(is_vertical) == count && (count == 1 || is_vertical[0] != is_vertical[1]))
    return is_vertical;
  throw InputError(fmt::format("{} calls its columns {}.\nCall them row and column.", table.name(),
                               fmt::join(names, " and ")));
}

}  // namespace

void apply_shifts(const io::ArraySource& table, std::vector<ViewVectors>& views) {
  const Index count = std::ssize(views);
  const Shape& shape = table.shape();
  const bool list = shape == Shape{count} || shape == Shape{count, 1} || shape == Shape{1, count};
  if (!list && shape != Shape{count, 2}) {
    throw InputError(
        fmt::format("{} is {}, but there are {} views.\nGive a line per view: its shift in "
                    "columns, or in rows and then columns.",
                    table.name(), io::describe(shape), count));
  }
  const std::vector<bool> vertical = vertical_columns(table, list ? 1 : 2);
  const std::vector<double> shifts = io::read_values<double>(table, whole_box(shape));
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    if (!std::isfinite(shifts[i])) {
      throw InputError(fmt::format("{}: the shift of view {} is {}.\nCorrect it.", table.name(),
                                   i / vertical.size(), shifts[i]));
    }
    ViewVectors& view = views[i / vertical.size()];
    view.middle = view.middle - shifts[i] * (vertical[i % vertical.size()] ? view.v : view.u);
  }
}

}  // namespace ff::tomo
