#include "src/io/raw/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <charconv>

#include "src/core/arrays/rearranged.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr bool little_endian = std::endian::native == std::endian::little;

struct Header {
  NumberType type;
  Shape shape;
  bool fortran_order = false;
  Index data_start = 0;
};

[[noreturn]] void refuse(const std::string& name, const std::string& finding) {
  throw InputError(fmt::format("{} {}.\nSave an array of numbers with numpy.save.", name, finding));
}

/// The header is a Python dictionary. Returns it from the start of a key's value.
std::string_view value_of(std::string_view dictionary, std::string_view key,
                          const std::string& name) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t start = dictionary.find_first_not_of(": ", colon);
  if (start == std::string_view::npos) refuse(name, fmt::format("has no {} in its header", key));
  return dictionary.substr(start);
}

NumberType parse_type(std::string_view text, const std::string& name) {
  text = text.substr(0, text.find(text[0], 1)).substr(1);  // such as <f4
  NumberType type;
  constexpr std::string_view kinds = "uifc";  // in the order of NumberType::Kind
  const std::size_t kind =
      text.size() < 3 ? kinds.size() : kinds.find(text[1] == 'b' ? 'u' : text[1]);
  const bool known =
      kind < kinds.size() &&
      std::from_chars(text.data() + 2, text.data() + text.size(), type.bytes).ec == std::errc();
  if (known) {
    type.kind = static_cast<NumberType::Kind>(kind);
    type.swapped = text[0] == (little_endian ? '>' : '<');
  }
  if (!known || !type.supported()) refuse(name, fmt::format("holds the type {:.20}", text));
  return type;
}

Shape parse_shape(std::string_view text, const std::string& name) {
  Shape shape;
  text = text.substr(0, text.find(')'));
  constexpr std::string_view separators = "(, L";
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) refuse(name, "has a damaged shape in its header");
    at = text.find_first_not_of(separators, end - text.data());
  }
  return shape;
}

Header read_header(const StoredBytes& bytes) {
  const std::string& name = bytes.name();
  constexpr Index version_end = std::ssize(magic) + 2;
  std::string start = bytes.part({0, version_end + 4});
  if (!start.starts_with(magic)) refuse(name, "is not a .npy file");
  start.resize(version_end + (start[magic.size()] == 1 ? 2 : 4));
  Index length = 0;
  for (Index at = std::ssize(start); at-- > version_end;) length = 256 * length + (start[at] & 255);
  const Range place = Range{0, length}.shifted(std::ssize(start));
  constexpr Index longest_header = 65535;
  if (length > longest_header || place.end > bytes.size())
    refuse(name, "has a truncated or damaged header");
  const std::string dictionary = bytes.part(place);
  return {parse_type(value_of(dictionary, "descr", name), name),
          parse_shape(value_of(dictionary, "shape", name), name),
          value_of(dictionary, "fortran_order", name).starts_with("True"), place.end};
}

}  // namespace

Source open_npy(const Bytes& bytes) {
  Header header = read_header(*bytes);
  if (header.fortran_order) std::reverse(header.shape.begin(), header.shape.end());
  Source stored = open_raw(bytes, header.shape, header.type, header.data_start);
  return header.fortran_order ? reverse_axes(stored) : stored;
}

void write_npy(const ArraySource& source, const RawFile& file) {
  std::string dictionary = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({},), }}", little_endian ? '<' : '>',
      source.info().complex ? "c8" : "f4", fmt::join(source.shape(), ", "));
  constexpr std::size_t preamble = magic.size() + 4;
  constexpr std::size_t alignment = 64;
  dictionary.append(alignment - 1 - (preamble + dictionary.size()) % alignment, ' ').append("\n");
  const std::string version_and_length{'\1', '\0', static_cast<char>(dictionary.size() % 256),
                                       static_cast<char>(dictionary.size() / 256)};
  write_raw(file, std::string(magic) + version_and_length + dictionary, source,
            source.info().complex ? RawValues::complex : RawValues::real);
}

}  // namespace ff::io
