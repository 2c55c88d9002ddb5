#include "src/io/text/text_file.hpp"

#include <fmt/format.h>

#include <fstream>
#include <iterator>

#include "src/io/raw/packed_file.hpp"

namespace ff::io {

std::vector<std::string> read_lines(const Path& path, const std::string& expected) {
  constexpr std::uintmax_t largest_text = std::uintmax_t{1} << 29;
  require_file(path);
  refuse_if_packed(path);
  std::string text;
  if (file_size(path) <= largest_text) {
    std::ifstream file(path, std::ios::binary);
    text.assign(std::istreambuf_iterator<char>(file), {});
  }
  if (text.empty() || text.find('\0') != std::string::npos) {
    throw InputError(
        fmt::format("{} is not {} in UTF-8 of at most 512 MB.\nSave it in such a form.",
                    path.string(), expected));
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr std::string_view typeset_minus = "\xE2\x88\x92";
  std::vector<std::string> lines;
  for (std::size_t at = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
       at < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    std::string& line = lines.emplace_back(text, at, end - at);
    for (std::size_t sign = line.find(typeset_minus); sign != std::string::npos;
         sign = line.find(typeset_minus, sign)) {
      line.erase(sign, typeset_minus.size() - 1)[sign] = '-';
    }
    at = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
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

}  // namespace ff::io
