#include "src/io/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>

#include "src/io/number_type.hpp"
#include "src/io/pending_file.hpp"
#include "src/io/rearranged.hpp"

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

[[noreturn]] void refuse(const Path& path, const std::string& finding) {
  throw InputError(fmt::format("{} {}.\nSave an array of real numbers with numpy.save.",
                               path.string(), finding));
}

/// The header is a Python dictionary. Returns it from the start of a key's value.
std::string_view value_of(std::string_view dictionary, std::string_view key, const Path& path) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t start = dictionary.find_first_not_of(": ", colon);
  if (start == std::string_view::npos) refuse(path, fmt::format("has no {} in its header", key));
  return dictionary.substr(start);
}

NumberType parse_type(std::string_view text, const Path& path) {
  text = text.substr(0, text.find(text[0], 1)).substr(1);  // such as <f4
  NumberType type;
  const bool known =
      text.size() == 3 && std::string_view("buif").find(text[1]) != std::string::npos;
  if (known) {
    if (text[1] != 'f') type.kind = NumberType::Kind::unsigned_integer;
    if (text[1] == 'i') type.kind = NumberType::Kind::signed_integer;
    type.bytes = text[2] - '0';
    type.swapped = text[0] == (little_endian ? '>' : '<');
  }
  if (!known || !type.supported()) refuse(path, fmt::format("holds the type {:.20}", text));
  return type;
}

Shape parse_shape(std::string_view text, const Path& path) {
  Shape shape;
  text = text.substr(0, text.find(')'));
  constexpr std::string_view separators = "(, L";
  for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) refuse(path, "has a damaged shape in its header");
    at = text.find_first_not_of(separators, end - text.data());
  }
  return shape;
}

Header read_header(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string start(magic.size() + 2, '\0');
  file.read(start.data(), std::ssize(start));
  if (!start.starts_with(magic)) refuse(path, "is not a .npy file");
  Index length = 0;
  const int length_bytes = start[magic.size()] == 1 ? 2 : 4;
  for (int byte = 0; byte < length_bytes; ++byte) length += Index{file.get() & 255} << (8 * byte);
  constexpr Index longest_header = 65535;
  std::string dictionary(std::min(length, longest_header), '\0');
  if (!file.read(dictionary.data(), std::ssize(dictionary)) || length > longest_header) {
    refuse(path, "has a truncated or damaged header");
  }
  return {parse_type(value_of(dictionary, "descr", path), path),
          parse_shape(value_of(dictionary, "shape", path), path),
          value_of(dictionary, "fortran_order", path).starts_with("True"), file.tellg()};
}

class NpySource final : public ArraySource {
 public:
  NpySource(const Path& path, const Header& header) : header_(header) {
    info_ = {path.string(), header.shape, header.type.name(), header.type.integer(), ""};
  }

  void read(const Box& box, Destination to) const override {
    std::ifstream file(name(), std::ios::binary);
    const Index bytes = header_.type.bytes;
    std::vector<char> stored;
    for_each_run(shape(), box, [&](const Box& run, Index from, Index done) {
      file.seekg(header_.data_start + from * bytes);
      for (const Range piece : pieces_of({0, element_count(shape_of(run))}, transfer_values)) {
        stored.resize(piece.size() * bytes);
        if (!file.read(stored.data(), std::ssize(stored))) {
          throw InputError(fmt::format("cannot read all of {}.\nCopy it again.", name()));
        }
        convert_numbers(header_.type, stored.data(), piece.size(), to, done + piece.begin);
      }
    });
  }

 private:
  Header header_;
};

}  // namespace

Source open_npy(const Path& path) {
  Header header = read_header(path);
  check_shape(path.string(), header.shape);
  const Index needed = header.data_start + element_count(header.shape) * header.type.bytes;
  if (static_cast<Index>(file_size(path)) < needed) {
    throw InputError(fmt::format(
        "{} is truncated: {} values of {} need {} bytes, but it has {}.\nCopy or save it again.",
        path.string(), describe(header.shape), header.type.name(), needed, file_size(path)));
  }
  if (!header.fortran_order) return std::make_shared<NpySource>(path, header);
  std::reverse(header.shape.begin(), header.shape.end());
  std::vector<int> reversed(header.shape.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return with_axes(std::make_shared<NpySource>(path, header), reversed);
}

void write_npy(const ArraySource& source, const Path& path) {
  std::string dictionary =
      fmt::format("{{'descr': '{}f4', 'fortran_order': False, 'shape': ({},), }}",
                  little_endian ? '<' : '>', fmt::join(source.shape(), ", "));
  constexpr std::size_t preamble = magic.size() + 4;
  constexpr std::size_t alignment = 64;
  dictionary.append(alignment - 1 - (preamble + dictionary.size()) % alignment, ' ').append("\n");
  std::ofstream file(path, std::ios::binary);
  file << magic << '\1' << '\0' << static_cast<char>(dictionary.size() % 256)
       << static_cast<char>(dictionary.size() / 256) << dictionary;

  Box box = whole_box(source.shape());
  const Index per_index = element_count(source.shape()) / source.shape()[0];
  for (const Range piece : pieces_of(box[0], ceil_div(transfer_values, per_index))) {
    box[0] = piece;
    const std::vector<float> values = read_values<float>(source, box);
    file.write(reinterpret_cast<const char*>(values.data()), view_of(values).bytes());
  }
  file.close();
  if (!file) refuse_write(path, std::strerror(errno));
}

}  // namespace ff::io
