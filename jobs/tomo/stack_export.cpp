#include "jobs/tomo/stack_export.hpp"

#include <cmath>

#include "src/core/arrays/dataset_reader.hpp"
#include "src/core/length.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/mrc.hpp"

namespace ff::jobs {
namespace {

/// Whether a result's detector pixel is 1 wide. So it is with --voxel alone, whose unit is then
/// the pixel.
bool has_unit_pixel(const ArraySource& volume) {
  const io::Hdf5File result(io::hdf5_name_of(volume).value().file);
  if (!result.has("/vectors")) return false;
  const std::vector<double> u = read_values<double>(*result.array("/vectors"), {{0, 1}, {6, 9}});
  return std::abs(std::hypot(u[0], u[1], u[2]) - 1) < 1e-6;
}

void export_mrc(const Source& array, const io::RawFile& file) {
  const io::VoxelScale scale = voxel_scale_of(*array);
  io::write_mrc(*array, file, scale.in_metres ? scale.sides : std::vector<double>());
}

}  // namespace

io::VoxelScale voxel_scale_of(const ArraySource& volume) {
  io::VoxelScale scale{list_attribute(volume, "voxel_size")};
  if (scale.sides.size() != 3) return {};
  const std::string units = text_attribute(volume, "units");
  const std::optional<double> recorded = number_attribute(volume, "recorded_pixel_size");
  std::optional<double> metres;
  if (units.ends_with("mm")) {
    metres = 1e-3;
  } else if (recorded && (units.ends_with("pixel") || has_unit_pixel(volume))) {
    metres = parse_length(
        recorded_length_text(*recorded, text_attribute(volume, "recorded_pixel_units")),
        "the recorded pixel size");
  }
  if (!metres) return units.ends_with("pixel") ? io::VoxelScale{} : scale;
  for (double& side : scale.sides) side *= *metres;
  scale.in_metres = true;
  return scale;
}

void StackExport::declare(Options& options) {
  options
      .add("export-bits", bits, Choices<int>{{"8", 8}, {"16", 16}, {"32", 32}},
           "Of a TIFF export; 32 are floats (default: 32)")
      .unrecorded();
  options
      .add("export-range", range,
           "The values of black and white in all its pages (default: the least and the greatest)")
      .shown_as("LOW,HIGH")
      .length({2})
      .unrecorded();
}

MainArray StackExport::main_array(const Log& log, const OutputSettings& output, std::string dataset,
                                  Shape shape, Attributes attributes) const {
  const bool exported = std::ranges::any_of(output.exports, [](const Path& name) {
    return lower_case(name.extension().string()).starts_with(".tif");
  });
  if (!exported)
    refuse_idle({{"export-bits", bits.has_value()}}, "without a TIFF", "add --export out.tif");
  if (!range.empty() && (bits.value_or(32) == 32 || range[0] >= range[1]))
    throw InputError(
        "--export-range needs --export-bits 8 or 16, and LOW below HIGH.\nCorrect it, or drop it.");
  const auto write = [*this, log](const Source& array, const Path& path) {
    io::ValueRange levels{0, 0};
    if (bits.value_or(32) < 32) {
      levels = range.empty() ? io::range_of(*array) : io::ValueRange{range[0], range[1]};
      log.note("TIFF: black is {:g}, and white {:g}", levels.low, levels.high);
    }
    io::write_tiff(*array, path, bits.value_or(32), levels, voxel_scale_of(*array));
  };
  MainArray main{std::move(dataset), std::move(shape)};
  main.attributes = std::move(attributes);
  for (const char* const extension : {".tif", ".tiff"}) {
    main.formats[extension] = [=] { return std::vector<FileWriter>{{extension, write}}; };
    main.size_ratios[extension] = bits.value_or(32) / 32.0;
  }
  main.formats[".mrc"] = [] {
    return std::vector<FileWriter>{{.extension = ".mrc", .write_part = export_mrc}};
  };
  return main;
}

}  // namespace ff::jobs
