#include "src/emc/formats/cxi.hpp"

#include <fmt/format.h>

#include "src/core/arrays/rearranged.hpp"
#include "src/core/length.hpp"
#include "src/emc/data/detector.hpp"
#include "src/emc/data/photons.hpp"
#include "src/emc/formats/cxi_intensities.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::emc {
namespace {

const std::vector<std::string>& cxi_datasets() {
  static const std::vector<std::string> names{
      "/entry_1/data_1/data", "/entry_1/instrument_1/detector_1/data", "/entry_1/image_1/data"};
  return names;
}

Source as_frames(const Source& array) {
  const std::size_t axes = array->shape().size();
  if (axes == 2) return with_axes(array, {new_axis, 0, 1});
  if (axes == 3) return array;
  throw InputError(
      fmt::format("{} is an array of {}.\nIt must be [y, x] or [frame, y, x]. For a detector of "
                  "several modules, give its CrystFEL geometry as --geom.",
                  array->name(), describe_shape(array->shape())));
}

}  // namespace

bool holds_cxi(const Path& path) {
  if (!io::is_hdf5(path)) return false;
  const io::Hdf5File file(path);
  return std::any_of(cxi_datasets().begin(), cxi_datasets().end(),
                     [&](const std::string& name) { return file.has(name); });
}

RawFrames open_raw_frames(const std::string& name) {
  const Source array = io::open_array(name, cxi_datasets());
  RawFrames raw;
  raw.frames = as_frames(array);
  const Shape& shape = raw.frames->shape();
  if (shape[0] > most_frames || shape[1] * shape[2] > most_pixels) {
    throw InputError(
        fmt::format("{} is {}; the limits are {} frames of {} pixels.\nSplit or bin it.",
                    array->name(), describe_shape(shape), most_frames, most_pixels));
  }
  const std::optional<io::ArrayName> dataset = io::hdf5_name_of(*array);
  if (!dataset) return raw;

  const CxiFacts facts(*dataset);
  make_centred_intensities(facts, raw);
  raw.mask = facts.find("mask");
  raw.distance = facts.positive("distance");
  raw.pixel_width = facts.positive("x_pixel_size");
  raw.pixel_height = facts.positive("y_pixel_size");
  constexpr double electronvolt = 1.602176634e-19;  // joules
  if (const std::optional<double> energy = facts.positive("energy"))
    raw.wavelength = electronvolt_metres * electronvolt / *energy;
  if (!raw.wavelength) raw.wavelength = facts.positive("wavelength");
  if (!raw.pixel_width) raw.pixel_width = facts.positive("pixel_size");
  const std::vector<double> row = facts.typical("cy", 1);
  const std::vector<double> column = facts.typical("cx", 1);
  if (!row.empty() && !column.empty()) raw.beam = {row[0], column[0]};
  // The steps from one row to the next, and from one column to the next.
  const std::vector<double> basis = facts.typical("basis_vectors", 6);
  raw.x_along_rows = basis.empty() || std::abs(basis[0]) <= std::abs(basis[1]);
  if (!raw.x_along_rows && raw.pixel_height) std::swap(raw.pixel_width, raw.pixel_height);
  if (!raw.pixel_width && !basis.empty() && std::hypot(basis[0], basis[1]) > 0 &&
      std::hypot(basis[3], basis[4]) > 0) {
    raw.pixel_height = std::hypot(basis[0], basis[1]);
    raw.pixel_width = std::hypot(basis[3], basis[4]);
  }
  const std::vector<double> corner = facts.typical("corner_position", 3);
  if (corner.empty()) return raw;
  raw.corner = {corner[raw.x_along_rows ? 1 : 0], corner[raw.x_along_rows ? 0 : 1]};
  if (!raw.distance && corner[2] != 0) raw.distance = std::abs(corner[2]);
  return raw;
}

MaskMeaning use_mask(const std::string& name, std::optional<MaskMeaning> meaning, RawFrames& raw) {
  const Shape shape(raw.frames->shape().begin() + 1, raw.frames->shape().end());
  const Path file = io::ArrayName(name).file;
  require_file(file);
  const auto only_marks = [&](const ArraySource& array, bool both) {
    if (element_count(array.shape()) != element_count(shape)) return false;
    const std::vector<float> values = read_values<float>(array, whole_box(array.shape()));
    const auto count = [&](float mark) { return std::ranges::count(values, mark); };
    return count(0) + count(1) + count(2) == std::ssize(values) &&
           (!both || (count(1) > 0 && count(2) > 0));
  };
  if (static_cast<Index>(file_size(file)) == element_count(shape)) {
    raw.mask = io::open_raw(file, shape, {NumberType::Kind::unsigned_integer, 1}, 0);
    if (only_marks(*raw.mask, false)) return meaning.value_or(MaskMeaning::dragonfly);
  }
  raw.mask = io::open_array(name, {"/mask"});
  if (meaning || !only_marks(*raw.mask, true)) return meaning.value_or(MaskMeaning::cxi_bits);
  warn_once(name +
            " holds only 0, 1 and 2, and is read as with --mask-marks dragonfly, where 1 is only "
            "merged; if both marks are bad, give --mask-marks bad");
  return MaskMeaning::dragonfly;
}

std::vector<Mask> read_defects(const RawFrames& raw, MaskMeaning meaning) {
  // Invalid, saturated, hot, dead, shadowed, bad, missing and noisy.
  constexpr std::uint32_t defect_bits = 0x1U | 0x2U | 0x4U | 0x8U | 0x10U | 0x80U | 0x200U | 0x400U;
  constexpr double has_signal = 0x1000;
  const Source& mask = raw.mask;
  const Shape& shape = raw.frames->shape();
  const Index pixels = shape[1] * shape[2];
  std::vector<Mask> defects(pixels, Mask::good);
  if (!mask) return defects;
  Source masks = as_frames(mask);
  if (masks->shape() != shape && masks->shape() != Shape{1, shape[1], shape[2]}) {
    throw InputError(
        fmt::format("the mask {} is {}, but the frames are {}.\nGive a mask of one frame's shape, "
                    "or one for each frame.",
                    mask->name(), describe_shape(mask->shape()), describe_shape(shape)));
  }
  if (raw.fft_shifted) masks = with_quadrants_swapped(masks);
  Index passed = 0;
  for_each_block(masks->shape(), transfer_values, [&](const Box& block, Index offset) {
    for (const double value : read_values<double>(*masks, block)) {
      bool bad = std::isnan(value) || (value != 0) == (meaning != MaskMeaning::good);
      if (meaning == MaskMeaning::cxi_bits && value >= 1 && value < 0x1p32) {
        bad = (static_cast<std::uint32_t>(value) & defect_bits) != 0;
        if (!bad && value != has_signal) ++passed;
      }
      const bool merged = meaning == MaskMeaning::dragonfly && value == 1;
      if (bad)
        defects[offset % pixels] =
            std::max(defects[offset % pixels], merged ? Mask::merged : Mask::ignored);
      ++offset;
    }
  });
  if (passed > 0) {
    warn_once(
        fmt::format("{} has {} mark(s) that are no CXI defect, and those pixels are used; if all "
                    "marks are bad, add --mask-marks bad",
                    mask->name(), passed));
  }
  return defects;
}

}  // namespace ff::emc
