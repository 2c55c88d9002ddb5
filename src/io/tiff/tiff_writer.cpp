#include "src/io/tiff/tiff_writer.hpp"

#include <fmt/format.h>
#include <tiffio.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <limits>

#include "src/io/files/pending_file.hpp"

namespace ff::io {
namespace {

template <class Level>
bool write_strip(TIFF* tiff, const std::vector<float>& values, ValueRange range) {
  std::vector<Level> levels(values.size());
  std::transform(values.begin(), values.end(), levels.begin(), [&](float value) {
    if constexpr (std::is_floating_point_v<Level>) {
      return value;
    } else {
      const double share = (value - range.low) / (range.high - range.low);
      return static_cast<Level>(
          std::lround((share > 0 ? std::min(share, 1.0) : 0) * std::numeric_limits<Level>::max()));
    }
  });
  return TIFFWriteEncodedStrip(tiff, 0, levels.data(), std::ssize(levels) * Index{sizeof(Level)}) >=
         0;
}

/// In centimetres, TIFF's only metric unit. Empty where a resolution would not fit its fraction of
/// two 32-bit numbers.
std::vector<double> tiff_sides(const VoxelScale& scale) {
  std::vector<double> sides = scale.sides;
  for (double& side : sides) {
    if (scale.in_metres) side *= 100;
    if (side < 1e-9 || side > 1e9) return {};
  }
  return sides;
}

/// ImageJ takes the unit and the pages' spacing from here. It must not be told "images=", or it
/// would take the pages' pixels to follow each other without a gap.
std::string imagej_description(Index pages, double spacing, bool metric) {
  return fmt::format("ImageJ=1.11a\nslices={}\nunit={}\nspacing={:.9g}\n", pages,
                     metric ? "cm" : "unit", spacing);
}

}  // namespace

ValueRange range_of(const ArraySource& array) {
  ValueRange range{HUGE_VAL, -HUGE_VAL};
  for_each_block(array.shape(), transfer_values, [&](const Box& block, Index) {
    for (const double value : read_values<float>(array, block)) {
      if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
    }
  });
  return range.low <= range.high ? range : ValueRange{0, 0};
}

void write_tiff(const ArraySource& array, const Path& path, int bits, ValueRange range,
                const VoxelScale& scale) {
  const Shape& shape = array.shape();
  constexpr Index page_heading = 512;
  const bool big = shape[0] * (shape[1] * shape[2] * bits / 8 + page_heading) >= Index{1} << 32;
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(TIFFOpen(path.c_str(), big ? "w8" : "w"),
                                                         TIFFClose);
  if (!tiff) refuse_write(path, std::strerror(errno));
  const std::vector<double> sides = tiff_sides(scale);
  std::string description =
      sides.empty() ? "" : imagej_description(shape[0], sides[0], scale.in_metres);
  if (bits < 32) description += fmt::format("black={:.9g} white={:.9g}", range.low, range.high);
  const auto write = bits == 8 ? write_strip<std::uint8_t> : write_strip<std::uint16_t>;
  for (const Range page : split_range({0, shape[0]}, 1)) {
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(shape[2]));
    TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(shape[1]));
    TIFFSetField(tiff.get(), TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(shape[1]));
    TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, bits);
    TIFFSetField(tiff.get(), TIFFTAG_SAMPLEFORMAT,
                 bits == 32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff.get(), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (!description.empty())
      TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str());
    if (!sides.empty()) {
      TIFFSetField(tiff.get(), TIFFTAG_XRESOLUTION, 1 / sides[2]);
      TIFFSetField(tiff.get(), TIFFTAG_YRESOLUTION, 1 / sides[1]);
      TIFFSetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT,
                   scale.in_metres ? RESUNIT_CENTIMETER : RESUNIT_NONE);
    }
    const std::vector<float> values =
        read_values<float>(array, {page, {0, shape[1]}, {0, shape[2]}});
    if (!(bits == 32 ? write_strip<float> : write)(tiff.get(), values, range) ||
        TIFFWriteDirectory(tiff.get()) == 0)
      refuse_write(path, std::strerror(errno));
  }
}

}  // namespace ff::io
