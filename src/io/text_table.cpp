#include "src/io/text_table.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>

#include "src/io/number_type.hpp"
#include "src/io/text_file.hpp"

namespace ff::io {
namespace {

std::vector<std::string> fields_of(std::string_view line) {
  line = line.substr(0, line.find_first_of("#%"));
  std::vector<std::string> fields;
  for (const std::string& word : split(line, " \t;\"[]")) {
    const std::size_t first = word.find_first_not_of(',');
    if (first == std::string::npos) continue;
    fields.push_back(word.substr(first, word.find_last_not_of(',') + 1 - first));
  }
  const bool comma_separates = fields.size() == 1 && line.find_first_of(";\"") == std::string::npos;
  if (comma_separates) return split(fields[0], ",");
  for (std::string& field : fields) std::replace(field.begin(), field.end(), ',', '.');
  return fields;
}

/// As against a number, even a mistyped one.
bool is_word(const std::string& field) {
  const std::size_t digit = field.find_first_of("0123456789");
  const bool named = digit > 1 && std::isalpha(static_cast<unsigned char>(field[0])) != 0;
  return !parse_number(field) && (named || digit == std::string::npos);
}

class TextTable final : public ArraySource {
 public:
  /// With `heading`, a first row that is shorter than the second goes there.
  TextTable(const Path& path, std::vector<double>* heading) {
    info_ = {path.string(), {}, "text", false, ""};
    Index columns = 0;
    Index number = 0;
    for (const std::string& line : read_lines(path, "HDF5, .npy, TIFF or a text table")) {
      const Index count = add_line(line, ++number);
      if (heading != nullptr && count > columns && std::ssize(values_) == columns + count &&
          heading->empty()) {
        heading->assign(values_.begin(), values_.begin() + columns);
        values_.erase(values_.begin(), values_.begin() + columns);
        columns = count;
      }
      if (columns == 0) columns = count;
      if (count == 0 || count == columns) continue;
      throw InputError(
          fmt::format("{}: line {} has {} number(s), but earlier lines have {}.\n"
                      "Give every line as many, and write decimals with a point.",
                      name(), number, count, columns));
    }
    if (values_.empty()) throw InputError(fmt::format("{} holds no numbers.", name()));
    info_.shape.push_back(std::ssize(values_) / columns);
    if (columns > 1) info_.shape.push_back(columns);
  }

  void read_stored(const Box& box, Destination to) const override {
    for_each_run(shape(), box, [&](const Box& run, Index from, Index done) {
      convert_numbers({NumberType::Kind::real, sizeof(double)},
                      reinterpret_cast<const char*>(&values_[from]), element_count(shape_of(run)),
                      to, done);
    });
  }

 private:
  /// Returns how many numbers the line has.
  Index add_line(std::string_view line, Index number) {
    const std::vector<std::string> fields = fields_of(line);
    const bool worded =
        std::ranges::any_of(line, [](unsigned char letter) { return std::isalpha(letter) != 0; });
    if (values_.empty() && worded && (fields.empty() || is_word(fields[0]))) info_.title = line;
    if (fields.empty()) return 0;
    if (values_.empty() && is_word(fields[0])) {
      info_.column_names = fields;
      title_line_ = number;
      return 0;
    }
    if (values_.empty()) check_title(fields.size());
    for (const std::string& field : fields) {
      const std::optional<double> value = parse_number(field);
      if (!value) refuse(number, field);
      values_.push_back(*value);
    }
    return std::ssize(fields);
  }

  /// The last title line names the columns if it has as many fields. With numbers in all but its
  /// first, it is rather a row with a faulty value.
  void check_title(std::size_t columns) {
    std::vector<std::string>& names = info_.column_names;
    if (names.size() != columns) names.clear();
    if (names.size() > 1 && std::all_of(names.begin() + 1, names.end(), parse_number))
      refuse(title_line_, names[0]);
  }

  [[noreturn]] void refuse(Index line, const std::string& field) const {
    throw InputError(fmt::format(
        "{}: line {} has \"{}\" where a number belongs.\nCorrect it, or put # before a comment.",
        name(), line, field.substr(0, 40)));
  }

  std::vector<double> values_;
  Index title_line_ = 0;
};

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

Source open_text_table(const Path& path) {
  return std::make_shared<TextTable>(path, nullptr);
}

CountedTable open_counted_table(const Path& path) {
  CountedTable table;
  table.rows = std::make_shared<TextTable>(path, &table.heading);
  const Index rows = table.rows->shape()[0];
  if (!table.heading.empty() && table.heading[0] != static_cast<double>(rows)) {
    throw InputError(fmt::format(
        "{} announces {} rows in its first line, but has {}.\nIt may be truncated; copy it again.",
        path.string(), table.heading[0], rows));
  }
  return table;
}

}  // namespace ff::io
