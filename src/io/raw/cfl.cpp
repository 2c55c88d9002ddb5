#include "src/io/raw/cfl.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <regex>
#include <sstream>

#include "src/io/files/pending_file.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {
namespace {

constexpr std::size_t bart_dimensions = 16;

Shape parse_dimensions(const std::string& text, const Path& header) {
  std::smatch title;
  Shape dimensions;
  if (std::regex_search(text, title, std::regex("#[ \t]{0,9}dimensions", std::regex::icase))) {
    const auto first = static_cast<std::size_t>(title.position() + title.length());
    std::istringstream numbers(text.substr(first, text.find('#', first) - first));
    for (Index length = 0; numbers >> length;) dimensions.push_back(length);
    if (!numbers.eof()) dimensions.clear();
  }
  while (dimensions.size() > 1 && dimensions.back() == 1) dimensions.pop_back();
  if (dimensions.empty() || dimensions.size() > bart_dimensions) {
    throw InputError(fmt::format(
        "{} is not a BART header.\nIt needs the line \"# Dimensions\", and then up to 16 whole "
        "numbers between blanks.",
        header.string()));
  }
  return dimensions;
}

/// The line after "# Data" names it. BART takes that name from the folder in which it runs, which
/// is as a rule the header's.
Path data_file_of(const std::string& text, const Path& header) {
  const std::vector<std::string> lines = split(text, "\r\n");
  const auto title = std::ranges::find_if(lines, [](const std::string& line) {
    return line.starts_with('#') && lower_case(trimmed(line.substr(1))) == "data";
  });
  if (title == lines.end()) return Path(header).replace_extension(".cfl");
  const Path named = title + 1 == lines.end() ? "" : trimmed(title[1]);
  for (const Path& file : {header.parent_path() / named, named}) {
    std::error_code ignored;
    if (is_regular_file(file, ignored)) return file;
  }
  throw InputError(
      fmt::format("{} names \"{:.200}\" as its data, which is missing.\nPut that file beside the "
                  "header, or correct the line after \"# Data\".",
                  header.string(), named.string()));
}

}  // namespace

Source open_cfl(const Path& file) {
  const Path header = Path(file).replace_extension(".hdr");
  require_file(header);
  // The dimensions and the data's name come first, or after a command line.
  const std::string text = file_bytes(header)->part({0, 65536});
  const Shape dimensions = parse_dimensions(text, header);
  const Path cfl = data_file_of(text, header);
  require_file(cfl);
  constexpr NumberType type{NumberType::Kind::complex, sizeof(Complex),
                            std::endian::native != std::endian::little};
  Source source = open_raw(cfl, {dimensions.rbegin(), dimensions.rend()}, type, 0, true);
  const Index bytes = element_count(dimensions) * type.bytes;
  if (static_cast<Index>(file_size(cfl)) > bytes) {
    throw InputError(fmt::format(
        "{} has {} bytes, but the dimensions {} in {} need only {}.\nUse the header that was "
        "written with it.",
        cfl.string(), file_size(cfl), fmt::join(dimensions, " "), header.string(), bytes));
  }
  return source;
}

void write_cfl(const ArraySource& source, const RawFile& file) {
  write_raw(file, "", source, RawValues::complex);
}

void write_cfl_header(Shape dimensions, const Path& path) {
  dimensions.resize(bart_dimensions, 1);
  if (!(std::ofstream(path) << fmt::format("# Dimensions\n{}\n", fmt::join(dimensions, " "))
                            << std::flush)) {
    refuse_write(path, std::strerror(errno));
  }
}

}  // namespace ff::io
