#include "src/io/text/text_fields.hpp"

#include <array>
#include <cctype>

#include "src/core/text.hpp"

namespace ff::io {
namespace {

/// What a spreadsheet, R or a database saves in place of a value: #DIV/0!, #NAME?, #N/A, NA.
bool is_missing(const std::string& field) {
  if (field.starts_with('#') && field.size() > 3 && (field.back() == '!' || field.back() == '?'))
    return std::ranges::none_of(field, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  constexpr std::array marks{"#n/a", "#n/b", "#n/d", "#nv", "n/a", "na", "null"};
  return std::ranges::count(marks, lower_case(field)) > 0;
}

/// As against a number, even a mistyped or missing one.
bool is_word(const std::string& field) {
  const std::size_t digit = field.find_first_of("0123456789");
  // R titles columns V1, V2 and so on, but O5 or l0 is a slip.
  const bool numbered =
      field.find_last_not_of("0123456789") == 0 && field.find_first_of("OolI") != 0;
  const bool named =
      (digit > 1 || numbered) && std::isalpha(static_cast<unsigned char>(field[0])) != 0;
  return !parse_number(field) && !is_missing(field) && (named || digit == std::string::npos);
}

/// A # before a missing value starts no comment, unless words follow.
std::size_t start_of_comment(std::string_view line) {
  const std::size_t start = std::min(line.find_first_of("#%"), line.size());
  const std::vector<std::string> rest = split(line.substr(start), " \t;,\"");
  return !rest.empty() && is_missing(rest[0]) && !is_title(rest) ? line.size() : start;
}

/// A comma beside a quoted field shows that those outside quotes separate. They become blanks.
std::string with_quoted_fields_apart(std::string_view line) {
  if (line.find('"') == std::string_view::npos) return std::string(line);
  std::string apart(line);
  bool quoted = false;
  bool separates = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') quoted = !quoted;
    if (quoted || line[at] != ',') continue;
    apart[at] = ' ';
    separates =
        separates || line.substr(0, at).ends_with('"') || line.substr(at).starts_with(",\"");
  }
  return separates ? apart : std::string(line);
}

}  // namespace

std::vector<std::string> fields_of(std::string_view text) {
  const std::string line = with_quoted_fields_apart(text.substr(0, start_of_comment(text)));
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

bool is_title(const std::vector<std::string>& fields) {
  return is_word(fields[0]) || (is_missing(fields[0]) && std::ranges::any_of(fields, is_word));
}

}  // namespace ff::io
