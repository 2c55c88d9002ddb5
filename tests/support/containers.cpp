#include "tests/support/containers.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "src/io/raw/little_endian.hpp"

namespace ff::test {
namespace {

template <class T, class Number>
std::string ordered(Number number, bool big_endian = false) {
  std::string bytes = io::packed(static_cast<T>(number));
  if (big_endian) std::ranges::reverse(bytes);
  return bytes;
}

template <class T, class Numbers>
std::string all_ordered(const Numbers& numbers, bool big_endian = false) {
  std::string bytes;
  for (const auto number : numbers) bytes += ordered<T>(number, big_endian);
  return bytes;
}

/// zlib's window bits are -15 for a bare stream, 15 for zlib's wrapping and 31 for gzip's.
std::string deflated(std::string bytes, int window_bits) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string mat_element(Index type, std::string content, bool big_endian) {
  const Index size = std::ssize(content);
  const bool small = size > 0 && size <= 4;
  content.insert(0, all_ordered<std::uint32_t>(small ? Shape{size << 16 | type} : Shape{type, size},
                                               big_endian));
  if (type != 15) content.resize(ceil_div(std::ssize(content), 8) * 8);
  return content;
}

std::string mat_heading(Index flags, const Shape& dimensions, const std::string& name,
                        bool big_endian) {
  return mat_element(6, all_ordered<std::uint32_t>(Shape{flags, 0}, big_endian), big_endian) +
         mat_element(5, all_ordered<std::int32_t>(dimensions, big_endian), big_endian) +
         mat_element(1, name, big_endian);
}

}  // namespace

std::string npy_bytes(const Shape& shape, const Values& values, const std::string& descr) {
  const Scratch folder;
  write_npy(folder / "a", shape, values, descr);
  return read_text(folder / "a");
}

std::string zip_bytes(const NamedBytes& members, bool compressed) {
  const auto halves = [](const Shape& numbers) { return all_ordered<std::uint16_t>(numbers); };
  const auto words = [](const Shape& numbers) { return all_ordered<std::uint32_t>(numbers); };
  std::string files;
  std::string directory;
  for (const auto& [name, bytes] : members) {
    const std::string stored = compressed ? deflated(bytes, -15) : bytes;
    const auto crc =
        static_cast<Index>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
    // The version, flags, method, time and date; the checksum and sizes; the lengths of what
    // follows.
    const std::string facts = halves({20, 0, compressed ? 8 : 0, 0, 33}) +
                              words({crc, std::ssize(stored), std::ssize(bytes)}) +
                              halves({std::ssize(name), 0});
    directory += fmt::format("PK\1\2{}{}{}{}{}", halves({20}), facts, halves({0, 0, 0}),
                             words({0, std::ssize(files)}), name);
    files += fmt::format("PK\3\4{}{}{}", facts, name, stored);
  }
  return fmt::format("{}{}PK\5\6{}{}{}", files, directory,
                     halves({0, 0, std::ssize(members), std::ssize(members)}),
                     words({std::ssize(directory), std::ssize(files)}), halves({0}));
}

std::string gzip_bytes(const std::string& bytes) {
  return deflated(bytes, 31);
}

std::string MatWriter::matrix(const std::string& name, const Shape& dimensions, const Values& real,
                              const Values& imaginary) const {
  const auto part = [&](const Values& values) {
    return mat_element(stored_type,
                       stored_type == 9   ? all_ordered<double>(values, big_endian)
                       : stored_type == 7 ? all_ordered<float>(values, big_endian)
                       : stored_type == 4 ? all_ordered<std::uint16_t>(values, big_endian)
                                          : all_ordered<std::uint8_t>(values),
                       big_endian);
  };
  const bool complex = !imaginary.empty();
  return mat_element(
      14,
      mat_heading(matrix_class + (complex ? 0x800 : 0), dimensions, name, big_endian) + part(real) +
          (complex ? part(imaginary) : ""),
      big_endian);
}

std::string MatWriter::structure(const std::string& name, const NamedBytes& fields) const {
  std::string names;
  std::string matrices;
  for (const auto& [field, bytes] : fields) {
    names += field + std::string(32 - field.size(), '\0');
    matrices += bytes;
  }
  return mat_element(14,
                     mat_heading(2, {1, 1}, name, big_endian) +
                         mat_element(5, ordered<std::int32_t>(32, big_endian), big_endian) +
                         mat_element(1, names, big_endian) + matrices,
                     big_endian);
}

std::string MatWriter::file(const std::vector<std::string>& matrices) const {
  std::string bytes = fmt::format("{:124}", "MATLAB 5.0 MAT-file") +
                      all_ordered<std::uint16_t>(Shape{0x100, 'M' << 8 | 'I'}, big_endian);
  for (const std::string& one : matrices)
    bytes += compressed ? mat_element(15, deflated(one, 15), big_endian) : one;
  return bytes;
}

std::string plain_tiff_bytes(const Shape& shape, const Values& values, const PlainTiff& style) {
  const bool big = style.big_endian;
  const Index image_bytes = shape[1] * shape[2] * (style.floats ? 4 : 2);
  const Index text_bytes = std::ssize(style.description) / 2 * 2 + 2;
  const Index pages = style.all_pages ? shape[0] : 1;
  const Index entries = style.photometric ? 10 : 9;
  const Index directory_bytes = 6 + 12 * entries;
  const Index first_directory = 8 + text_bytes;
  const Index first_pixel = first_directory + pages * directory_bytes;
  std::string bytes = (big ? "MM" : "II") + ordered<std::uint16_t>(42, big) +
                      ordered<std::uint32_t>(first_directory, big) + style.description;
  bytes.resize(first_directory);
  const auto field = [&](Index tag, Index value, Index type = 4, Index count = 1) {
    bytes += all_ordered<std::uint16_t>(Shape{tag, type}, big) +
             all_ordered<std::uint32_t>(Shape{count, value}, big);
  };
  for (Index page = 0; page < pages; ++page) {
    bytes += ordered<std::uint16_t>(entries, big);
    field(256, shape[2]);
    field(257, shape[1]);
    field(258, style.floats ? 32 : 16);
    if (style.photometric) field(262, *style.photometric);
    field(270, 8, 2, std::ssize(style.description) + 1);
    field(273, first_pixel + page * image_bytes);
    field(274, style.orientation);
    field(278, shape[1]);
    field(279, image_bytes);
    field(339, style.floats ? 3 : 1);
    bytes += ordered<std::uint32_t>(page + 1 < pages ? std::ssize(bytes) + 4 : 0, big);
  }
  return bytes +
         (style.floats ? all_ordered<float>(values, big) : all_ordered<std::uint16_t>(values, big));
}

}  // namespace ff::test
