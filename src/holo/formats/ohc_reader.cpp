#include <array>
#include <cstring>

#include "kernels/holo/propagator.hpp"
#include "src/holo/formats/ohc.hpp"
#include "src/holo/optics.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {
namespace {

/// The two parts of the values are stored apart, and the bottom row first.
class OhcField final : public ArraySource {
 public:
  /// `parts` is [2, channel, y, x], or [2, y, x, channel] if it is `interleaved`.
  OhcField(Source parts, const Shape& shape, bool interleaved, bool polar)
      : parts_(std::move(parts)), interleaved_(interleaved), polar_(polar) {
    info_ = {parts_->name(), shape, parts_->info().type == "float32" ? "complex64" : "complex128",
             false,          "",    true};
  }

 private:
  void read_stored(const Box& box, Destination to) const override {
    const Range rows{shape()[1] - box[1].end, shape()[1] - box[1].begin};
    const std::vector<double> stored =
        read_values<double>(*parts_, interleaved_ ? Box{{0, 2}, rows, box[2], box[0]}
                                                  : Box{{0, 2}, box[0], rows, box[2]});
    const Shape size = shape_of(box);
    const Index count = element_count(size);
    Complex* const values = std::get<Complex*>(to);
    for (Index i = 0; i < count; ++i) {
      const Index channel = i / (size[1] * size[2]);
      const Index pixel = (size[1] - 1 - i / size[2] % size[1]) * size[2] + i % size[2];
      const Index at =
          interleaved_ ? pixel * size[0] + channel : channel * size[1] * size[2] + pixel;
      const double first = stored[at];
      const double second = stored[count + at];
      values[i] = polar_ ? first * std::polar(1.0, second) : std::complex(first, second);
    }
  }

  Source parts_;
  bool interleaved_;
  bool polar_;
};

class OhcBytes {
 public:
  static constexpr Index fixed_bytes = 89;

  explicit OhcBytes(const Path& path)
      : file(file_bytes(path)), start_(file->part({0, fixed_bytes + 24})) {}

  template <class T>
  [[nodiscard]] T at(Index offset) const {
    require(offset + Index{sizeof(T)} <= std::ssize(start_), "is truncated in its header",
            "Copy it again.");
    T value{};
    std::memcpy(&value, &start_[offset], sizeof value);
    return value;
  }

  [[nodiscard]] int byte(Index offset) const { return at<std::uint8_t>(offset); }

  /// In metres, where another byte gives its unit.
  [[nodiscard]] double length(Index offset, Index unit_offset, const char* what,
                              holo::LengthRange range) const {
    constexpr std::array units{0.0, 1.0, 1e-2, 1e-3, 1e-6, 1e-9};
    const int unit = byte(unit_offset);
    const double metres = at<double>(offset) * (unit < std::ssize(units) ? units.at(unit) : 0);
    require(range.holds(metres),
            fmt::format("has a {} of {:g} in the unit {}", what, at<double>(offset), unit),
            "The units 1 to 5 are m, cm, mm, um and nm.");
    return metres;
  }

  void require(
      bool holds, const std::string& finding,
      const char* advice = "Save the complex field again, as Openholo does by default.") const {
    if (!holds) throw InputError(fmt::format("{} {}.\n{}", file->name(), finding, advice));
  }

  Bytes file;

 private:
  std::string start_;
};

}  // namespace

OhcFile open_ohc(const Path& path) {
  require_file(path);
  const OhcBytes bytes(path);
  bytes.require(bytes.byte(0) == 'O' && bytes.byte(1) == 'H',
                "does not begin with OH, as an .ohc file does");
  // In the binary form, these bytes are a size.
  const bool line_end = bytes.byte(2) == '\n' || bytes.byte(2) == '\r';
  bytes.require(!line_end || bytes.at<std::uint16_t>(8) == 0,
                "is in Openholo's old text form, which is not read");
  const Shape shape{bytes.at<std::uint32_t>(53), bytes.at<std::uint32_t>(32),
                    bytes.at<std::uint32_t>(28)};
  bytes.require(
      (shape[0] == 1 || shape[0] == 3) && std::ranges::min(shape) > 0 &&
          std::ranges::max(shape) <= holo::longest_side,
      fmt::format("claims {} wavelength(s) of {} x {} pixels", shape[0], shape[1], shape[2]),
      "A hologram has 1 or 3, and up to 65536 pixels a side.");
  const int arrangement = bytes.byte(58);
  const int type = bytes.byte(60);
  const int code = bytes.byte(62);
  bytes.require(bytes.byte(61) != 2, "only links to its data, which is not followed");
  bytes.require(bytes.byte(88) == 0, "holds compressed data, which is not read");
  bytes.require(code != 3 && code != 4, fmt::format("has the code {}, so it holds only the {}",
                                                    code, code == 3 ? "amplitude" : "phase"));
  bytes.require(code == 1 || code == 2, fmt::format("has the unknown code {}", code));
  bytes.require(code == 2 || bytes.byte(63) == 0, "holds coded phases, and not radians");
  bytes.require(
      type == 9 || type == 10,
      fmt::format("has values of the type {}, and not float32 (9) or float64 (10)", type));
  bytes.require(shape[0] == 1 || arrangement == 1 || arrangement == 2,
                fmt::format("has the unknown arrangement {}", arrangement));
  OhcHeader header{bytes.length(44, 52, "pitch", holo::pitch_range),
                   bytes.length(36, 52, "pitch", holo::pitch_range),
                   {}};
  for (Index channel = 0; channel < shape[0]; ++channel)
    header.wavelengths.push_back(bytes.length(OhcBytes::fixed_bytes + 8 * channel, 59, "wavelength",
                                              holo::wavelength_range));
  const Index start = bytes.at<std::uint32_t>(20);
  bytes.require(start >= OhcBytes::fixed_bytes + 8 * shape[0],
                fmt::format("has its data at byte {}, inside its header", start));
  const Shape stored = arrangement == 1 ? Shape{2, shape[1], shape[2], shape[0]}
                                        : Shape{2, shape[0], shape[1], shape[2]};
  return {header,
          std::make_shared<OhcField>(
              open_raw(bytes.file, stored, {NumberType::Kind::real, type == 9 ? 4 : 8}, start),
              shape, arrangement == 1, code == 1)};
}

}  // namespace ff::io
