#include <fmt/ranges.h>

#include <span>

#include "comm/mpi/libraries.hpp"
#include "jobs/commands.hpp"
#include "jobs/emc/describe.hpp"
#include "jobs/program.hpp"
#include "kernels/core/device.hpp"
#include "src/core/length.hpp"
#include "src/emc/formats/structure_file.hpp"
#include "src/holo/formats/hologram_files.hpp"
#include "src/holo/formats/light_field_file.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/image/image_file.hpp"
#include "src/io/ole/compound_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/tiff/tiff.hpp"
#include "src/io/tiff/tiff_series.hpp"
#include "src/mri/formats/scan_file.hpp"
#include "src/mri/scan/cartesian.hpp"
#include "src/mri/scan/scan_input.hpp"
#include "src/tomo/formats/scan_file.hpp"
#include "src/tomo/prepare/levels.hpp"
#include "src/tomo/prepare/scan_input.hpp"

namespace ff::jobs {
namespace {

void describe_build(const Context& context) {
  const Log& log = context.log;
  log.answer("fourfold {}", version());
  log.answer("CUDA: {}", cuda_build());
  log.answer("NCCL: {}", nccl_version());
  log.answer("MPI: {}", mpi_version());
  log.answer("HDF5: {}.{}.{}, parallel", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
  log.answer("libgsf, for Zeiss's files: {}", io::reads_compound_files() ? "yes" : "no");
  log.answer("gemmi, for PDB and mmCIF files: {}", emc::reads_atoms() ? "yes" : "no");
  log.answer("ranks: {}", context.ranks.size());
}

/// An instrument's file may have hundreds of small datasets, which would hide the arrays.
void describe_hdf5(const io::Hdf5File& file, const Log& log) {
  constexpr Index most_listed = 40;
  constexpr Index most_scalars = 12;
  const Texts datasets = file.datasets_by_size();
  Index listed = std::ssize(datasets);
  if (listed > most_listed) {
    const Index arrays = std::ranges::count_if(
        datasets, [&](const std::string& dataset) { return file.size_of(dataset) > 1; });
    listed = std::clamp(arrays, most_scalars, most_listed);
  }
  for (const std::string& dataset : std::span(datasets).first(listed)) {
    const std::optional<std::string> axes = file.attribute(dataset, "axes");
    log.answer("  {}: {}{}", dataset, file.describe_dataset(dataset),
               axes ? " [" + *axes + "]" : "");
  }
  if (listed == std::ssize(datasets)) return;
  log.answer("  and {} more, of at most {} value(s) each; h5ls -r lists them",
             std::ssize(datasets) - listed, file.size_of(datasets[listed]));
}

/// Returns whether the file has several, so that one must be named.
bool list_named_arrays(const Path& file, const Log& log) {
  const std::vector<io::NamedArray> arrays = io::named_arrays(file);
  if (arrays.size() < 2) return false;
  log.answer("{0}: {1} arrays; name one as {0}:/name", file.string(), arrays.size());
  for (const io::NamedArray& entry : arrays) {
    try {
      const Source array = entry.open();
      log.answer("  {}: {} {}", entry.name, describe_shape(array->shape()), array->info().type);
    } catch (const InputError& error) {
      const std::string_view text = error.what();
      log.answer("  {}: cannot be read: {}", entry.name, text.substr(0, text.find(".\n")));
    }
  }
  return true;
}

void describe_mri_scan(const std::string& name, const Log& log) {
  mri::Scan scan = mri::open_scan(name);
  log.answer("{}", describe(scan));
  if (scan.noise.samples)
    log.answer("noise: {} samples per channel", scan.noise.samples->shape()[1]);
  if (scan.calibration)
    log.answer("calibration: {} samples per channel", scan.calibration->samples());
  if (scan.trajectory.columns == 0 && !is_cartesian(scan))
    return log.answer("trajectory: none; --traj gives it");
  complete_trajectory(scan);
  mri::TrajectorySettings().encode(log, scan, {});
}

/// Says how a file would be read with no options.
void describe_tomo_scan(const std::string& name, const Log& log) {
  const tomo::Scan scan = tomo::open_scan(name, {});
  for (const std::string& line : describe_scan(scan, usual_quantity(scan))) log.answer("{}", line);
  for (const std::string& line : tomo::describe_stated(scan.stated)) log.answer("{}", line);
  if (scan.degrees.empty()) log.answer("it holds no angles: give --angles or --angle-range");
}

/// Grey TIFF files may be a light field's views or a scan's.
void describe_folder(const std::string& name, const Log& log) {
  std::error_code ignored;
  const std::filesystem::directory_iterator entries(name, ignored);
  const bool grey_tiffs = std::any_of(begin(entries), end(entries),
                                      [](const Path& file) {
                                        return lower_case(file.extension()).starts_with(".tif");
                                      }) &&
                          !io::is_colour_tiff(*io::tiff_files(name).begin());
  try {
    log.answer("{}", describe(holo::open_light_field(name, std::nullopt, {})));
  } catch (const InputError&) {
    if (!grey_tiffs) throw;
  }
  if (!grey_tiffs) return;
  log.answer("as tomography projections:");
  describe_tomo_scan(name, log);
}

void describe_ohc(const Path& file, const Log& log) {
  const auto [header, field] = io::open_ohc(file);
  Texts colours(header.wavelengths.size());
  std::ranges::transform(header.wavelengths, colours.begin(), length_text);
  log.answer("{}: Openholo's complex field of {} x {} pixels, {}; pitch {} x {}; {}", file.string(),
             field->shape()[1], field->shape()[2], field->info().type, length_text(header.pitch_y),
             length_text(header.pitch_x), fmt::join(colours, ", "));
}

void describe_file(const std::string& name, const Log& log) {
  const io::ArrayName parts(name);
  std::error_code ignored;
  if (is_directory(parts.file, ignored))
    return tomo::scan_file_in(parts.file) ? describe_tomo_scan(name, log)
                                          : describe_folder(name, log);
  if (io::names_many_files(parts.file)) return describe_tomo_scan(name, log);
  require_file(parts.file);
  if (tomo::is_scanner_file(parts.file)) return describe_tomo_scan(name, log);
  if (holo::is_ohc(parts.file)) return describe_ohc(parts.file, log);
  if (holo::is_named_as_quilt(parts.file))
    return log.answer("{}", describe(holo::open_light_field(name, std::nullopt, {})));
  const bool tiff = lower_case(parts.file.extension()).starts_with(".tif");
  if (io::has_image_extension(name) && (!tiff || io::is_colour_tiff(name))) {
    return log.answer("{}: a picture of {}", name,
                      describe_image(io::read_image(name, io::ImagePart::header)));
  }
  const bool hdf5 = io::is_hdf5(parts.file);
  const bool result = hdf5 && io::Hdf5File(parts.file).attribute("/", "job");
  if (parts.dataset.empty() && describe_emc_file(parts.file, log) && !hdf5) return;
  if (parts.dataset.empty() && list_named_arrays(parts.file, log)) return;
  if (hdf5 && parts.dataset.empty() && mri::holds_scan(parts.file) && !result) {
    return describe_mri_scan(name, log);
  }
  const bool scan = hdf5 && tomo::holds_scan(parts.file);
  if (hdf5 && parts.dataset.empty()) {
    const io::Hdf5File file(parts.file);
    const std::optional<std::string> job = file.attribute("/", "job");
    if (job) {
      log.answer("{}: a result of fourfold {} on {} rank(s), format version {}", name,
                 file.attribute("/", "version").value_or("?"),
                 file.attribute("/", "ranks").value_or("?"),
                 file.attribute("/", "format_version").value_or("?"));
    } else if (!scan) {
      log.answer("{}: HDF5; name an array as {}:/dataset", name, name);
    }
    if (job || !scan) describe_hdf5(file, log);
    if (job) log.answer("its job file:\n{}", *job);
    if (!scan) return;
  }
  if (!scan || (!parts.dataset.empty() && tomo::open_scan(name, {}).degrees.empty())) {
    const Source array = io::open_array(name);
    log.answer("{}: {} {}", array->name(), describe_shape(array->shape()), array->info().type);
    if (array->info().from_bart && array->shape().back() == 1) describe_mri_scan(name, log);
    if (array->info().complex || lower_case(parts.file.extension()) == ".pfm" ||
        (array->shape().size() != 2 && array->shape().size() != 3))
      return;
    log.answer("as tomography projections:");
  }
  describe_tomo_scan(name, log);
}

class Info final : public Job {
 public:
  void declare(Options& options) override {
    options
        .add("file", file_,
             "A data or result file, or a folder of views, to describe (default: the build)")
        .positional()
        .path();
  }

  void run(const Context& context) override {
    if (file_.empty()) {
      describe_build(context);
    } else {
      describe_file(file_, context.log);
    }
  }

 private:
  std::string file_;
};

}  // namespace

Command info_command() {
  return {"info", "Show the build and the devices, or what a file holds and how it would be read",
          "scan.h5", make_job<Info>};
}

}  // namespace ff::jobs
