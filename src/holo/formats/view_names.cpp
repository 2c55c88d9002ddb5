#include "src/holo/formats/view_names.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <cmath>

#include "src/io/files/numbered_names.hpp"
#include "src/io/image/image_file.hpp"

namespace ff::holo {
namespace {

using io::Family;
using io::NumberedName;

using Fields = std::vector<std::size_t>;

Family choose_family(const Path& folder, const std::string& pattern, Index& others) {
  std::error_code failure;
  std::set<Path> pictures;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || !io::has_image_extension(name)) continue;
    if (pattern.empty() || fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0) {
      pictures.insert(entry.path());
    }
  }
  const std::vector<Family> families = io::families_among(pictures);
  if (families.empty()) {
    throw InputError(
        fmt::format("{} has no numbered PNG, BMP, JPEG or TIFF files{}{}.\nName the folder that "
                    "holds the views, "
                    "or one picture with --layout.",
                    folder.string(), pattern.empty() ? "" : " that match " + pattern,
                    failure ? ": " + failure.message() : ""));
  }
  const Family& largest = families[0];
  others = std::ssize(pictures) - std::ssize(largest);
  if (families.size() == 1) return largest;
  const Family& second = families[1];
  const std::string finding =
      fmt::format("{} has {} picture(s) like {}, and {} like {}", folder.string(), largest.size(),
                  largest[0].name(), second.size(), second[0].name());
  if (2 * second.size() >= largest.size()) {
    throw InputError(fmt::format("{}.\nChoose the views with --views '{}' or --views '{}'.",
                                 finding, largest[0].pattern(), second[0].pattern()));
  }
  constexpr std::size_t least_grid = 4;
  if (second.size() >= least_grid)
    warn_once(finding + ". The first are taken for the views; --views chooses.");
  return largest;
}

/// The values of one number in the names, as they would be if none were missing in between.
class Numbering {
 public:
  Numbering(const Family& family, std::size_t field) {
    std::set<long double> values;
    for (const NumberedName& name : family) values.insert(name.values[field]);
    first_ = *values.begin();
    present = std::ssize(values);
    for (const long double value : values) step_ = std::gcd(step_, millionths(value));
    step_ = std::max<Index>(step_, 1);
    count = place_of(*values.rbegin()) + 1;
  }

  [[nodiscard]] Index place_of(long double value) const { return millionths(value) / step_; }
  [[nodiscard]] double value_at(Index place) const {
    return static_cast<double>(first_ + place * step_ / 1e6L);
  }

  Index count = 1;
  Index present = 1;

 private:
  [[nodiscard]] Index millionths(long double value) const {
    return std::llround(std::min(value - first_, 1e12L) * 1e6L);
  }

  long double first_ = 0;
  Index step_ = 0;
};

/// Whether two numbers are labelled as a column and a row, as in x3_y5.
bool are_column_and_row(const NumberedName& name, std::size_t column, std::size_t row) {
  const auto label = [&](std::size_t field) {
    const std::string& word = name.words[field];
    return word.substr(0, word.find_last_not_of("_+-=.( ") + 1);
  };
  const auto labelled = [&](const char* across, const char* down) {
    return label(column).ends_with(across) && label(row).ends_with(down);
  };
  return labelled("x", "y") || labelled("u", "v") || labelled("c", "r") || labelled("col", "row") ||
         labelled("column", "row");
}

/// The numbers that tell the views apart, slowest first: a labelled row and column, or else the
/// first number that varies and, unless that is enough, the second.
Fields telling_fields(const Family& family) {
  Fields varying;
  for (std::size_t field = 0; field < family[0].values.size(); ++field) {
    if (Numbering(family, field).present > 1) varying.push_back(field);
  }
  if (varying.empty()) return {family[0].values.size() - 1};
  const bool running = Numbering(family, varying[0]).present == std::ssize(family);
  const std::size_t first = running ? 1 : 0;
  if (varying.size() >= first + 2) {
    if (are_column_and_row(family[0], varying[first], varying[first + 1]))
      return {varying[first + 1], varying[first]};
    if (are_column_and_row(family[0], varying[first + 1], varying[first]))
      return {varying[first], varying[first + 1]};
  }
  varying.resize(std::min<std::size_t>(varying.size(), running ? 1 : 2));
  return varying;
}

/// The family with one number cut in two: at its point, or else before its last `width` digits.
std::optional<Family> with_number_cut(Family family, std::size_t field, std::size_t width) {
  for (NumberedName& name : family) {
    const std::string digits = name.digits[field];
    const std::size_t point = digits.find('.');
    const bool dotted = point != std::string::npos;
    if (name.values[field] < 0 || dotted != (width == 0) || digits.size() <= width)
      return std::nullopt;
    const std::string row = digits.substr(0, dotted ? point : digits.size() - width);
    const std::string column = digits.substr(row.size() + (dotted ? 1 : 0));
    const auto next = static_cast<std::ptrdiff_t>(field + 1);
    name.digits[field] = row;
    name.values[field] = std::strtold(row.c_str(), nullptr);
    name.words.insert(name.words.begin() + next, "");
    name.digits.insert(name.digits.begin() + next, column);
    name.values.insert(name.values.begin() + next, std::strtold(column.c_str(), nullptr));
  }
  return family;
}

/// Reads one number as a row and a column, where that leaves fewer views missing.
void cut_joined_numbers(Family& family, Fields& fields, const Shape& asked) {
  if (fields.size() > 1) return;
  const std::size_t field = fields[0];
  const bool decimal = family[0].digits[field].find('.') != std::string::npos;
  const Index places = Numbering(family, field).count;
  for (std::size_t width = 0; width <= 3; ++width) {
    std::optional<Family> cut = with_number_cut(family, field, width);
    if (!cut) continue;
    const Numbering rows(*cut, field);
    const Numbering columns(*cut, field + 1);
    const double grid = static_cast<double>(rows.count) * static_cast<double>(columns.count);
    const bool fewer = grid < static_cast<double>(places) ||
                       (decimal && grid == static_cast<double>(family.size()));
    const double step = columns.value_at(1) - columns.value_at(0);
    const bool as_indices = columns.value_at(0) <= 1 &&
                            step == rows.value_at(1) - rows.value_at(0) && (!decimal || step == 1);
    if (!fewer || !as_indices || rows.count == 1 || columns.count == 1 ||
        (!asked.empty() && asked != Shape{rows.count, columns.count}))
      continue;
    family = std::move(*cut);
    fields = {field, field + 1};
    return;
  }
}

void sort_by_numbers(const Path& folder, const Fields& fields, Family& family) {
  const auto numbers = [&](const NumberedName& name) {
    return std::pair(name.values[fields.front()], name.values[fields.back()]);
  };
  std::sort(family.begin(), family.end(), [&](const NumberedName& a, const NumberedName& b) {
    return std::pair(numbers(a), a.path) < std::pair(numbers(b), b.path);
  });
  const auto twin = std::adjacent_find(
      family.begin(), family.end(),
      [&](const NumberedName& a, const NumberedName& b) { return numbers(a) == numbers(b); });
  if (twin == family.end()) return;
  throw InputError(
      fmt::format("{}: {} and {} are numbered as the same view.\nKeep one of each, or choose a set "
                  "with --views PATTERN.",
                  folder.string(), twin[0].name(), twin[1].name()));
}

/// The first view that the sorted names skip, in words.
std::optional<std::string> first_gap(const Family& family, const Fields& fields) {
  const Numbering rows(family, fields.front());
  const Numbering columns(family, fields.back());
  const bool running = fields.size() == 1;
  for (Index i = 0; i < std::ssize(family) || i % columns.count != 0; ++i) {
    const Index row = running ? i : i / columns.count;
    if (i < std::ssize(family) && rows.place_of(family[i].values[fields.front()]) == row &&
        columns.place_of(family[i].values[fields.back()]) == i % columns.count) {
      continue;
    }
    const double column = columns.value_at(i % columns.count);
    return fmt::format("the view {} is missing, {} {}",
                       running ? fmt::format("numbered {}", column)
                               : fmt::format("in row {} and column {}", rows.value_at(row), column),
                       i > 0 ? "after" : "before", family[std::max<Index>(i - 1, 0)].name());
  }
  return std::nullopt;
}

/// For one running number. Where it stands beside a short number that never changes, as in 0_7, the
/// views may as well be one row or one column.
Shape square_grid(const Path& folder, const Family& family, std::size_t field) {
  const NumberedName& name = family[0];
  const auto is_index = [&](std::size_t other) {
    return other < name.digits.size() && name.digits[other].size() <= 2 &&
           name.words[std::max(other, field)].size() == 1;
  };
  const bool decimal = name.digits[field].find('.') != std::string::npos;
  const Index side = std::llround(std::sqrt(family.size()));
  if (side * side == std::ssize(family) && !decimal && !is_index(field - 1) && !is_index(field + 1))
    return {side, side};
  throw InputError(fmt::format(
      "{} has {} views, from {} to {}, and their names do not tell the grid.\nIf none is missing, "
      "give `holo make` the option --grid ROWS,COLUMNS, or Openholo's XML as --config.",
      folder.string(), family.size(), name.name(), family.back().name()));
}

/// Of sorted names. Numbers may have gaps where as many views as were asked for are there.
Shape grid_of(const Path& folder, const Family& family, const Fields& fields,
              const NamingHints& hints) {
  const bool running = fields.size() == 1;
  const Index count = std::ssize(family);
  const Shape named =
      running ? Shape{count}
              : Shape{Numbering(family, fields[0]).present, Numbering(family, fields[1]).present};
  const bool as_asked =
      !hints.grid.empty() && element_count(hints.grid) == count && (running || named == hints.grid);
  if (const std::optional<std::string> gap = first_gap(family, fields)) {
    if (!as_asked) {
      throw InputError(
          fmt::format("{}: {}.\nAdd it. If the grid is whole and only its numbers are uneven, give "
                      "--grid ROWS,COLUMNS.",
                      folder.string(), *gap));
    }
    warn_once(fmt::format("{}: the views' numbers are uneven, and are taken in rising order.",
                          folder.string()));
  }
  if (as_asked) return hints.grid;
  if (hints.grid.empty()) return running ? square_grid(folder, family, fields[0]) : named;
  throw InputError(
      fmt::format("{} has {} views, from {} to {}, but {} asks for {}.\nAdd the missing views, or "
                  "correct the grid.",
                  folder.string(), describe_shape(named), family[0].name(), family.back().name(),
                  hints.grid_source, describe_shape(hints.grid)));
}

}  // namespace

ViewFiles find_views(const Path& folder, const NamingHints& hints) {
  ViewFiles found;
  Family family = choose_family(folder, hints.pattern, found.other_pictures);
  Fields fields = telling_fields(family);
  found.guessed = fields.size() == 1 && hints.grid.empty();
  cut_joined_numbers(family, fields, hints.grid);
  sort_by_numbers(folder, fields, family);
  found.grid = grid_of(folder, family, fields, hints);
  for (const NumberedName& name : family) found.paths.push_back(name.path);
  if (hints.bytewise && !std::is_sorted(found.paths.begin(), found.paths.end())) {
    std::sort(found.paths.begin(), found.paths.end());
    warn_once(fmt::format(
        "{}: Openholo's mode takes the names letter by letter, which is not the order of their "
        "numbers. Pad the numbers with zeros.",
        folder.string()));
  }
  found.scheme = fmt::format(
      "numbered {}, from {} to {}", fields.size() == 1 ? "in one run" : "by row and column",
      found.paths[0].filename().string(), found.paths.back().filename().string());
  return found;
}

}  // namespace ff::holo
