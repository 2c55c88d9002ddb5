#include "src/holo/view_names.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <cmath>
#include <map>
#include <regex>

#include "src/io/image.hpp"

namespace ff::holo {
namespace {

/// A name as words[0] numbers[0] words[1] numbers[1] ...
struct NumberedName {
  io::Path path;
  std::vector<std::string> words;
  std::vector<std::string> numbers;

  explicit NumberedName(io::Path file) : path(std::move(file)) {
    const std::string stem = io::lower_case(path.stem().string());
    constexpr const char* digits = "0123456789";
    std::size_t done = 0;
    for (std::size_t at = stem.find_first_of(digits); at != std::string::npos;
         at = stem.find_first_of(digits, done)) {
      const std::size_t end = std::min(stem.find_first_not_of(digits, at), stem.size());
      // A dash is a minus sign where it does not join two parts of the name.
      if (at > 0 && stem[at - 1] == '-' && (at == 1 || stem[at - 2] == '_')) --at;
      words.push_back(stem.substr(done, at - done));
      numbers.push_back(stem.substr(at, end - at));
      done = end;
    }
    words.push_back(stem.substr(done));
  }

  [[nodiscard]] std::string name() const { return path.filename().string(); }

  [[nodiscard]] Index value(std::size_t field) const {
    constexpr Index largest = Index{1} << 60;
    return field < numbers.size()
               ? std::clamp<Index>(std::strtoll(numbers[field].c_str(), nullptr, 10), -largest,
                                   largest)
               : 0;
  }

  /// Equal for the views of one light field. Beyond two numbers only letters count, since a
  /// camera's coordinates may or may not have signs and decimals.
  [[nodiscard]] std::string family() const {
    std::string key = words[0] + (numbers.size() > 1 ? "#/" : "/");
    for (std::size_t i = 1; i < words.size(); ++i) {
      std::copy_if(words[i].begin(), words[i].end(), std::back_inserter(key), [](char letter) {
        return std::string_view("_-. ").find(letter) == std::string_view::npos;
      });
    }
    return key;
  }
};

using Family = std::vector<NumberedName>;

Family largest_family(const io::Path& folder, const std::string& pattern, Index& others) {
  std::error_code failure;
  std::set<io::Path> pictures;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || !io::has_image_extension(name)) continue;
    if (pattern.empty() || fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0) {
      pictures.insert(entry.path());
    }
  }
  std::map<std::string, Family> by_key;
  for (const io::Path& path : pictures) {
    const NumberedName name(path);
    if (!name.numbers.empty()) by_key[name.family()].push_back(name);
  }
  if (by_key.empty()) {
    throw InputError(
        fmt::format("{} has no numbered PNG, BMP, JPEG or TIFF files{}{}.\nName the folder that "
                    "holds the views, "
                    "or one picture with --layout.",
                    folder.string(), pattern.empty() ? "" : " that match " + pattern,
                    failure ? ": " + failure.message() : ""));
  }
  std::vector<Family> families(by_key.size());
  std::transform(by_key.begin(), by_key.end(), families.begin(),
                 [](const auto& entry) { return entry.second; });
  std::sort(families.begin(), families.end(), [](const Family& a, const Family& b) {
    return std::tuple(b.size(), a[0].path) < std::tuple(a.size(), b[0].path);
  });
  if (families.size() > 1 && families[1].size() == families[0].size()) {
    throw InputError(fmt::format(
        "{} has as many pictures like {} as like {}.\nChoose the views with --views, such as "
        "--views '{}*'.",
        folder.string(), families[0][0].name(), families[1][0].name(), families[0][0].words[0]));
  }
  others = std::ssize(pictures) - std::ssize(families[0]);
  return families[0];
}

/// The values of one number in the names, as they would be if none were missing in between.
struct Numbering {
  Index first = 0;
  Index step = 1;
  Index count = 1;
  Index present = 1;

  Numbering(const Family& family, std::size_t field) {
    std::set<Index> values;
    for (const NumberedName& name : family) values.insert(name.value(field));
    first = *values.begin();
    present = std::ssize(values);
    Index common = 0;
    for (const Index value : values) common = std::gcd(common, value - first);
    step = std::max<Index>(common, 1);
    count = (*values.rbegin() - first) / step + 1;
  }

  [[nodiscard]] Index place_of(Index value) const { return (value - first) / step; }
};

/// Orders the names by the given numbers, slowest first, and returns how many values each has.
Shape sort_by_numbers(const io::Path& folder, const std::vector<std::size_t>& fields,
                      Family& family) {
  std::vector<Numbering> axes;
  axes.reserve(fields.size());
  for (const std::size_t field : fields) axes.emplace_back(family, field);
  const auto place = [&](const NumberedName& name) {
    Shape indices;
    for (std::size_t i = 0; i < fields.size(); ++i)
      indices.push_back(axes[i].place_of(name.value(fields[i])));
    return indices;
  };
  std::sort(family.begin(), family.end(), [&](const NumberedName& a, const NumberedName& b) {
    return std::pair(place(a), a.path) < std::pair(place(b), b.path);
  });
  const Index columns = axes.back().count;
  for (Index i = 0; i < std::ssize(family) || i % columns != 0; ++i) {
    const Shape expected = fields.size() == 1 ? Shape{i} : Shape{i / columns, i % columns};
    const bool present = i < std::ssize(family);
    if (present && place(family[i]) == expected) continue;
    if (present && i > 0 && place(family[i]) == place(family[i - 1])) {
      throw InputError(fmt::format(
          "{}: {} and {} are numbered as the same view.\nChoose one set with --views, such as "
          "--views '*.png'.",
          folder.string(), family[i - 1].name(), family[i].name()));
    }
    const auto number = [&](std::size_t axis) {
      return axes[axis].first + expected[axis] * axes[axis].step;
    };
    throw InputError(fmt::format(
        "{}: the view {} is missing, {} {}.\nAdd it: the grid must be whole.", folder.string(),
        fields.size() == 1 ? fmt::format("numbered {}", number(0))
                           : fmt::format("in row {} and column {}", number(0), number(1)),
        i > 0 ? "after" : "before", family[std::max<Index>(i - 1, 0)].name()));
  }
  return fields.size() == 1 ? Shape{columns} : Shape{axes[0].count, columns};
}

/// The numbers that tell the views apart: the first that varies and, unless that is enough, the
/// second. Names such as x3_y5 give the column first.
std::vector<std::size_t> telling_fields(const Family& family) {
  std::vector<std::size_t> fields;
  for (std::size_t field = 0; field < family[0].numbers.size() && fields.size() < 2; ++field) {
    const Index present = Numbering(family, field).present;
    if (present > 1) fields.push_back(field);
    if (present == std::ssize(family)) break;
  }
  if (fields.empty()) return {family[0].numbers.size() - 1};
  const auto labelled = [&](std::size_t which, const char* labels) {
    return std::regex_search(family[0].words[fields[which]],
                             std::regex(fmt::format("(^|[^a-z])({})[^a-z]*$", labels)));
  };
  if (fields.size() == 2 && labelled(0, "x|u|c|col|column") && labelled(1, "y|v|r|row")) {
    std::swap(fields[0], fields[1]);
  }
  return fields;
}

/// For one running number. Where it stands beside a short number that never changes, as in 0_7, the
/// views may as well be one row or one column.
Shape square_grid(const io::Path& folder, const Family& family, std::size_t field) {
  const NumberedName& name = family[0];
  const auto is_index = [&](std::size_t other) {
    return other < name.numbers.size() && name.numbers[other].size() <= 2 &&
           name.words[std::max(other, field)].size() == 1;
  };
  const Index side = std::llround(std::sqrt(family.size()));
  if (side * side == std::ssize(family) && !is_index(field - 1) && !is_index(field + 1)) {
    return {side, side};
  }
  throw InputError(fmt::format(
      "{} has {} views, from {} to {}, and their names do not tell the grid.\nIf none is missing, "
      "give it as --grid ROWS,COLUMNS, or Openholo's XML as --config.",
      folder.string(), family.size(), name.name(), family.back().name()));
}

}  // namespace

ViewFiles find_views(const io::Path& folder, const NamingHints& hints) {
  ViewFiles found;
  Family family = largest_family(folder, hints.pattern, found.other_pictures);
  const std::vector<std::size_t> fields = telling_fields(family);
  found.grid = sort_by_numbers(folder, fields, family);
  const bool running = fields.size() == 1;
  if (!hints.grid.empty() &&
      (running ? found.grid[0] != element_count(hints.grid) : found.grid != hints.grid)) {
    throw InputError(fmt::format(
        "{} has {} views, from {} to {}, but {} asks for {}.\nAdd the missing views, or correct "
        "the grid.",
        folder.string(), io::describe(found.grid), family[0].name(), family.back().name(),
        hints.grid_source, io::describe(hints.grid)));
  }
  if (running)
    found.grid = hints.grid.empty() ? square_grid(folder, family, fields[0]) : hints.grid;
  for (const NumberedName& name : family) found.paths.push_back(name.path);
  if (hints.bytewise && !std::is_sorted(found.paths.begin(), found.paths.end())) {
    std::sort(found.paths.begin(), found.paths.end());
    io::input_log().warn(fmt::format(
        "{}: Openholo's mode takes the names letter by letter, which is not the order of their "
        "numbers. Pad the numbers with zeros.",
        folder.string()));
  }
  found.scheme =
      fmt::format("numbered {}, from {} to {}", running ? "in one run" : "by row and column",
                  found.paths[0].filename().string(), found.paths.back().filename().string());
  return found;
}

}  // namespace ff::holo
