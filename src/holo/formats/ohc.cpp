#include "src/holo/formats/ohc.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "src/io/files/pending_file.hpp"
#include "src/io/raw/little_endian.hpp"

namespace ff::io {

void write_ohc(const ArraySource& field, const OhcHeader& header, const Path& path) {
  using Byte = std::uint8_t;
  const Shape& shape = field.shape();
  const auto count = [&](std::size_t axis) { return static_cast<std::uint32_t>(shape.at(axis)); };
  const std::uint32_t start = 89 + 8 * count(0);
  const Index bytes = 2 * element_count(shape) * Index{sizeof(double)};
  constexpr Byte metres = 1;
  constexpr Byte colour_type = 2;
  constexpr Byte planar = 2;
  constexpr Byte float64 = 10;
  constexpr Byte stored_directly = 1;
  constexpr Byte real_and_imaginary = 2;

  std::ofstream file(path, std::ios::binary);
  file << "OH" << packed(start + bytes, Byte{3}, Byte{0}, 0, 0, start)
       << packed(start - 24, count(2), count(1), header.pitch_x, header.pitch_y, metres, count(0))
       << packed(colour_type, planar, metres, float64, stored_directly, real_and_imaginary)
       << packed(Byte{0}, -1.0, 1.0, bytes, Byte{0});
  for (const double wavelength : header.wavelengths) file << packed(wavelength);

  std::vector<double> parts(shape[2]);
  for (const bool real : {true, false}) {
    for (Index channel = 0; channel < shape[0]; ++channel) {
      std::vector<Range> blocks = split_range({0, shape[1]}, ceil_div(transfer_values, shape[2]));
      std::reverse(blocks.begin(), blocks.end());
      for (const Range rows : blocks) {
        const std::vector<Complex> values =
            read_values<Complex>(field, {{channel, channel + 1}, rows, {0, shape[2]}});
        for (Index row = rows.size(); row-- > 0;) {
          std::transform(values.begin() + row * shape[2], values.begin() + (row + 1) * shape[2],
                         parts.begin(),
                         [real](Complex value) { return real ? value.real() : value.imag(); });
          file.write(reinterpret_cast<const char*>(parts.data()), view_of(parts).bytes());
        }
      }
    }
  }
  file.close();
  if (!file) refuse_write(path, std::strerror(errno));
}

}  // namespace ff::io
