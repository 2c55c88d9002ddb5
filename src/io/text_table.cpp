#include "src/io/text_table.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <fstream>
#include <iterator>

#include "src/io/number_type.hpp"

namespace ff::io {
namespace {

constexpr std::uintmax_t largest_table = std::uintmax_t{1} << 29;

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> fields;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    fields.emplace_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return fields;
}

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
  explicit TextTable(const Path& path) {
    info_ = {path.string(), {}, "text", false, ""};
    std::string text = read_text(path);
    Index columns = 0;
    Index number = 0;
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
      const Index count = add_line(std::string_view(text).substr(at, end - at), ++number);
      at = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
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
  static std::string read_text(const Path& path) {
    std::string text;
    if (file_size(path) <= largest_table) {
      std::ifstream file(path, std::ios::binary);
      text.assign(std::istreambuf_iterator<char>(file), {});
    }
    if (text.empty() || text.find('\0') != std::string::npos) {
      throw InputError(
          fmt::format("{} is not HDF5, .npy, TIFF or a text table in UTF-8 of at most "
                      "512 MB.\nSave it in one of these forms.",
                      path.string()));
    }
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    constexpr std::string_view typeset_minus = "\xE2\x88\x92";
    for (std::size_t at = text.find(typeset_minus); at != std::string::npos;
         at = text.find(typeset_minus, at)) {
      text.erase(at, typeset_minus.size() - 1)[at] = '-';
    }
    return text;
  }

  /// Returns how many numbers the line has.
  Index add_line(std::string_view line, Index number) {
    const std::vector<std::string> fields = fields_of(line);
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
  return std::make_shared<TextTable>(path);
}

}  // namespace ff::io
