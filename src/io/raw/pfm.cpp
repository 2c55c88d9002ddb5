#include "src/io/raw/pfm.hpp"

#include <bit>
#include <regex>

#include "src/core/arrays/rearranged.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {

bool is_pfm_signature(std::string_view start) {
  return std::regex_search(std::string(start), std::regex(R"(^P[fF]\s+[0-9#])"));
}

Source open_pfm(const Path& path) {
  const Bytes bytes = file_bytes(path);
  const std::string start = bytes->part({0, 512});
  const std::regex form(
      R"(^P([fF])\s+(?:#[^\n]*\n)*([0-9]{1,6})\s+([0-9]{1,6})\s+([-+0-9.eE]+)[ \t]*\r?\n)");
  std::smatch header;
  const double scale =
      std::regex_search(start, header, form) ? parse_number(header.str(4)).value_or(0) : 0;
  if (scale == 0) {
    throw InputError(
        fmt::format("{} has no whole PFM header.\nIt needs the lines \"Pf\", \"WIDTH HEIGHT\" and "
                    "a scale, which is negative for little-endian values.",
                    path.string()));
  }
  Shape shape{std::stoi(header.str(3)), std::stoi(header.str(2))};
  if (header.str(1) == "F") shape.push_back(3);
  const NumberType type{NumberType::Kind::real, sizeof(float),
                        (scale < 0) != (std::endian::native == std::endian::little)};
  const Source stored = open_raw(bytes, shape, type, header.length());
  if (const Index spare = bytes->size() - header.length() - element_count(shape) * type.bytes;
      spare >= type.bytes) {
    throw InputError(fmt::format("{} has {} bytes more than its {} values need.\nSave it again.",
                                 path.string(), spare, describe_shape(shape)));
  }
  std::vector<Index> rows(shape[0]);
  std::iota(rows.rbegin(), rows.rend(), 0);
  return select_frames(stored, rows);
}

}  // namespace ff::io
