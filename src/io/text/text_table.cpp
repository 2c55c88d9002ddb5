#include "src/io/text/text_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <cmath>

#include "src/core/arrays/number_type.hpp"
#include "src/io/text/text_fields.hpp"
#include "src/io/text/text_file.hpp"
#include "src/io/text/text_titles.hpp"

namespace ff::io {
namespace {

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

enum class Commas : std::uint8_t { separate, decimal, unclear };

/// Lines such as 1,5 are two whole numbers, or one with a decimal comma. Only a line such as 1,05
/// or -0,5 proves the latter, and only a comma in the title the former.
Commas meaning_of_commas(const std::vector<std::string>& lines) {
  bool proven = false;
  bool titled = false;
  bool exponents = false;
  Index pairs = 0;
  Index rows = 0;
  for (const std::string& line : lines) {
    const std::vector<std::string> fields = fields_of(line);
    if (fields.empty() || is_title(fields)) {
      if (rows == 0 && !line.empty()) titled = line.find(',') != std::string::npos;
      continue;
    }
    const std::string whole = fields[0].substr(fields[0].starts_with('-') ? 1 : 0);
    if (!is_digits(whole) || fields.size() > 2) return Commas::separate;
    ++rows;
    if (fields.size() == 1) continue;
    const std::string decimals = fields[1].substr(0, fields[1].find_first_of("eE"));
    if (!is_digits(decimals) ||
        line.find(fmt::format("{},{}", whole, decimals)) == std::string::npos)
      return Commas::separate;
    proven = proven || fields[0] == "-0" || (decimals.size() > 1 && decimals[0] == '0');
    exponents = exponents || decimals != fields[1];
    ++pairs;
  }
  if (proven && (!titled || pairs < rows)) return Commas::decimal;
  const bool doubtful = proven || (!titled && !exponents);
  return doubtful && pairs == rows && rows > 0 ? Commas::unclear : Commas::separate;
}

class TextTable final : public ArraySource {
 public:
  /// With `heading`, a first row that is shorter than the second goes there.
  TextTable(const Path& path, std::vector<double>* heading) {
    info_ = {path.string(), {}, "text", false, ""};
    Index columns = 0;
    Index number = 0;
    std::vector<std::string> lines = read_lines(
        path, "HDF5, .npy, TIFF, .npz, a MAT-file of version 6 or later, or a text table");
    for (std::string& line : lines) line = with_plain_minus(std::move(line));
    if (const std::optional<std::size_t> title = title_of_numbers(lines)) {
      info_.title = title_ = std::exchange(lines[*title], "");
      title_line_ = static_cast<Index>(*title) + 1;
    } else {
      commas_ = meaning_of_commas(lines);
    }
    if (commas_ == Commas::unclear) {
      warn_once(fmt::format(
          "{} is read as two columns; if its commas are decimal marks, write points", name()));
    }
    for (std::string& line : lines) {
      if (commas_ == Commas::decimal) std::ranges::replace(line, ',', '.');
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
    if (values_.empty()) {
      throw InputError(
          fmt::format("{} holds no numbers.\nName an array or a table of them.", name()));
    }
    const Index rows = std::ssize(values_) / columns;
    if (heading != nullptr && heading->empty() && !remark_.empty() &&
        remark_[0] == static_cast<double>(rows))
      *heading = remark_;
    info_.shape = columns > 1 ? Shape{rows, columns} : Shape{rows};
    while (has_index()) drop_first_column();
    info_.note_on_title = note_on_title();
  }

  /// Whether it is a list beside a column that counts its rows.
  [[nodiscard]] bool is_numbered_list() const {
    return shape() == Shape{shape()[0], 2} && shape()[0] > 2 && commas_ != Commas::unclear &&
           (counts_from(0) || counts_from(1));
  }

  void drop_first_column() {
    const Index rows = shape()[0];
    const Index kept = shape()[1] - 1;
    for (Index i = 0; i < rows * kept; ++i) values_[i] = values_[i + i / kept + 1];
    values_.resize(rows * kept);
    info_.shape = kept > 1 ? Shape{rows, kept} : Shape{rows};
    const std::vector<std::string> titles = column_titles(info_.title);
    if (std::ssize(titles) > kept)
      info_.title = fmt::format("{}", fmt::join(titles.end() - kept, titles.end(), ","));
  }

  [[nodiscard]] std::string note_on_title() const {
    if (title_line_ > 0) {
      return fmt::format(" Line {} of {}, \"{:.80}\", is passed over as a title.", title_line_,
                         name(), title_);
    }
    if (!numbers_its_columns(first_row_)) return {};
    return fmt::format(" If the first row of {}, \"{:.80}\", is a title from pandas, remove it.",
                       name(), first_row_);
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
    if (values_.empty() && worded && (fields.empty() || is_title(fields))) info_.title = line;
    if (values_.empty() && fields.empty()) note_remark(line);
    if (fields.empty()) return 0;
    if (values_.empty() && is_title(fields)) {
      title_ = line;
      title_line_ = number;
      return 0;
    }
    if (values_.empty()) {
      first_row_ = line;
      check_title(std::ssize(fields));
    }
    for (const std::string& field : fields) {
      const std::optional<double> value = parse_number(field);
      if (!value) refuse(number, field);
      values_.push_back(*value);
    }
    return std::ssize(fields);
  }

  /// numpy.savetxt makes a comment of a heading.
  void note_remark(std::string_view line) {
    const std::vector<std::string> words = words_of(line);
    if (words.empty() || !std::all_of(words.begin(), words.end(), parse_number)) return;
    remark_.clear();
    for (const std::string& word : words) remark_.push_back(parse_number(word).value_or(0));
  }

  [[nodiscard]] std::vector<double> first_column() const {
    std::vector<double> column;
    for (std::size_t i = 0; i < values_.size(); i += shape()[1]) column.push_back(values_[i]);
    return column;
  }

  [[nodiscard]] bool counts_from(double first) const {
    return std::ranges::all_of(first_column(), [&](double value) { return value == first++; });
  }

  /// Whether the first column only labels the rows. Its title is empty from pandas and R's
  /// write.csv, missing where blanks separate, or a word such as "view".
  [[nodiscard]] bool has_index() const {
    if (shape().size() < 2 || commas_ == Commas::unclear) return false;
    const std::vector<std::string> titles = column_titles(info_.title);
    // Of a few rows, values too may happen to count or to rise.
    const bool many = shape()[0] > 4;
    if (std::ssize(titles) == shape()[1] - 1) {
      return title_ == info_.title && counts_from(title_.starts_with(' ') ? 0 : 1) &&
             (many || first_row_.starts_with('"') || numbers_its_columns(title_));
    }
    if (std::ssize(titles) != shape()[1]) return false;
    std::vector<double> labels = first_column();
    if (std::ranges::any_of(labels, [](double label) { return label != std::floor(label); }))
      return false;
    if (titles[0].empty()) std::ranges::sort(labels);  // rows keep their labels when sorted
    const bool rising = std::ranges::adjacent_find(labels, std::greater_equal()) == labels.end();
    if (titles[0].empty()) return rising;
    return names_a_count(titles[0]) && (many ? rising : counts_from(labels[0]));
  }

  /// A title that ends in as many numbers as a row has may be a row with a word before it. One with
  /// numbers in all but its first field is a row with a faulty value.
  void check_title(Index columns) const {
    const std::vector<std::string> fields = fields_of(title_);
    if (fields.empty() || !is_title(fields) ||
        (columns > 1 && (names_a_count(fields[0]) || names_a_level(fields[0]))))
      return;
    const Index numbers =
        std::find_if_not(fields.rbegin(), fields.rend(), parse_number) - fields.rbegin();
    if (columns > 1 && std::ssize(fields) == columns && numbers == columns - 1)
      refuse(title_line_, fields[0]);
    if (numbers != columns) return;
    warn_once(fmt::format("line {} of {}, \"{:.80}\", is passed over as a title", title_line_,
                          name(), title_));
  }

  [[noreturn]] void refuse(Index line, const std::string& field) const {
    throw InputError(fmt::format(
        "{}: line {} has \"{}\" where a number belongs.\nCorrect it, or put # before a comment.",
        name(), line, field.substr(0, 40)));
  }

  std::vector<double> values_;
  std::vector<double> remark_;  ///< the last comment of numbers alone, above the rows
  Commas commas_ = Commas::separate;
  std::string title_;  ///< the last one that is no comment
  Index title_line_ = 0;
  std::string first_row_;
};

}  // namespace

Source open_text_table(const Path& path) {
  return std::make_shared<TextTable>(path, nullptr);
}

Source without_numbering(const Source& list) {
  const auto* const table = dynamic_cast<const TextTable*>(list.get());
  if (table == nullptr || !table->is_numbered_list()) return list;
  warn_once(
      fmt::format("the first column of {} counts its rows, so the second is read", list->name()));
  const auto second = std::make_shared<TextTable>(*table);
  second->drop_first_column();
  return second;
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
