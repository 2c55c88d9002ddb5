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
  std::vector<std::string> lines;
  for (std::size_t at = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
       at < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    lines.emplace_back(text, at, end - at);
    at = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

}  // namespace ff::io
