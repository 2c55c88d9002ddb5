#include "src/core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <regex>

#include "kernels/core/error.hpp"

namespace ff {
namespace {

constexpr std::string_view typeset_minus = "\xE2\x88\x92";  // U+2212

}  // namespace

std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> fields;
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, at);
    fields.emplace_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return fields;
}

std::string trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  const bool quoted =
      text.size() > 1 && text[0] == text.back() && (text[0] == '"' || text[0] == '\'');
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

std::vector<std::string> lower_words(std::string_view text) {
  std::string letters = lower_case(std::string(text));
  std::ranges::replace_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  return split(letters, " ");
}

std::vector<std::string> words_of(std::string_view title) {
  std::string bare;
  int depth = 0;
  for (const char letter : title) {
    if (letter == '(' || letter == '[') ++depth;
    bare += depth > 0 ? ' ' : letter;
    if (depth > 0 && (letter == ')' || letter == ']')) --depth;
  }
  return split(bare, " \t;,\"#%");
}

Texts column_titles(std::string_view line) {
  const bool comment = line.starts_with('#') || line.starts_with('%');
  if (comment) line.remove_prefix(std::min(line.find_first_not_of("#% "), line.size()));
  const std::size_t first = line.find_first_of(",;\t");
  if (first == std::string_view::npos) return words_of(line);
  Texts titles;
  for (std::size_t at = 0; at < line.size();) {
    const std::size_t end = std::min(line.find(line[first], at), line.size());
    titles.push_back(trimmed(line.substr(at, end - at)));
    at = end + 1;
  }
  return titles;
}

bool names_a_level(std::string_view title) {
  const Texts levels{"level",     "levels", "gray", "grey",  "graylevel", "greylevel", "grayscale",
                     "greyscale", "gl",     "gv",   "input", "in",        "code"};
  const Texts words = lower_words(title);
  return !words.empty() && std::ranges::count(levels, words[0]) > 0;
}

std::string with_plain_minus(std::string text) {
  for (std::size_t at = text.find(typeset_minus); at != std::string::npos;
       at = text.find(typeset_minus, at))
    text.erase(at, typeset_minus.size() - 1)[at] = '-';
  return text;
}

std::optional<double> parse_number(std::string_view text) {
  const bool typeset = text.find(typeset_minus) != std::string_view::npos;
  const std::string plain = typeset ? with_plain_minus(std::string(text)) : "";
  if (typeset) text = plain;
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<Index> parse_bytes(const std::string& text, const std::string& label) {
  if (text.empty()) return std::nullopt;
  const std::string lower = lower_case(text);
  std::smatch parts;
  if (text.size() < 64 &&
      std::regex_match(lower, parts, std::regex(" *([0-9.e+]+) *(?:([kmgt])(i?))?b? *"))) {
    const std::size_t power = parts[2].matched ? std::string("kmgt").find(parts[2]) + 1 : 0;
    const double bytes =
        parse_number(parts[1].str()).value_or(0) * std::pow(parts[3] == "i" ? 1024 : 1000, power);
    if (bytes >= 1000 && bytes < 1e18) return std::llround(bytes);
  }
  throw InputError(fmt::format(
      "{} is \"{}\", but takes a size from 1kB up, such as 16GB or 1.5GiB.", label, text));
}

std::string describe_shape(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, " x "));
}

std::string describe_range(const std::string& things, Range range) {
  return range.empty() ? "no " + things
                       : fmt::format("{} {}-{}", things, range.begin, range.end - 1);
}

std::string describe_bytes(Index bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  while (size >= 999.5) {
    size /= 1000;
    ++unit;
  }
  return fmt::format("{:.3g} {}", size, units.at(unit));
}

std::string describe_seconds(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{:.1f} s", seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace ff
