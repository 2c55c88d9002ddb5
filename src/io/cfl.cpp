#include "src/io/cfl.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <regex>
#include <sstream>

#include "src/io/pending_file.hpp"
#include "src/io/raw_array.hpp"

namespace ff::io {
namespace {

constexpr std::size_t bart_dimensions = 16;

Shape read_dimensions(const Path& header) {
  require_file(header);
  std::string text(65536, ' ');  // the dimensions come first, or after a command line
  std::ifstream(header, std::ios::binary).read(text.data(), std::ssize(text));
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

}  // namespace

Source open_cfl(const Path& cfl) {
  require_file(cfl);
  const Path header = Path(cfl).replace_extension(".hdr");
  const Shape dimensions = read_dimensions(header);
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

void write_cfl(const ArraySource& source, const Path& path) {
  write_raw(path, "", source, RawValues::complex);
}

void write_cfl_header(Shape dimensions, const Path& path) {
  dimensions.resize(bart_dimensions, 1);
  if (!(std::ofstream(path) << fmt::format("# Dimensions\n{}\n", fmt::join(dimensions, " "))
                            << std::flush)) {
    refuse_write(path, std::strerror(errno));
  }
}

}  // namespace ff::io
