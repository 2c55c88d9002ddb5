#include "jobs/tomo/tiff_export.hpp"

#include "src/io/tiff/tiff_writer.hpp"

namespace ff::jobs {

void TiffExport::declare(Options& options) {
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

MainArray TiffExport::main_array(const Log& log, const OutputSettings& output, std::string dataset,
                                 Shape shape, io::Attributes attributes) const {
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
    io::write_tiff(*array, path, bits.value_or(32), levels);
  };
  MainArray main{std::move(dataset), std::move(shape)};
  main.attributes = std::move(attributes);
  for (const char* const extension : {".tif", ".tiff"}) {
    main.formats[extension] = [=] { return std::vector<FileWriter>{{extension, write}}; };
    main.size_ratios[extension] = bits.value_or(32) / 32.0;
  }
  return main;
}

}  // namespace ff::jobs
