#include "comm/mpi/libraries.hpp"
#include "jobs/commands.hpp"
#include "jobs/emc/describe.hpp"
#include "jobs/holo/input_settings.hpp"
#include "jobs/mri/scan_input.hpp"
#include "jobs/program.hpp"
#include "jobs/tomo/scan_input.hpp"
#include "kernels/core/device.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/tiff/tiff.hpp"
#include "src/io/tiff/tiff_series.hpp"

namespace ff::jobs {
namespace {

void describe_build(const Context& context) {
  const Console& console = context.console;
  console.answer("fourfold {}", version());
  console.answer("CUDA: {}", cuda_build());
  console.answer("NCCL: {}", nccl_version());
  console.answer("MPI: {}", mpi_version());
  console.answer("HDF5: {}.{}.{}, parallel", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
  console.answer("ranks: {}", context.world.size());
}

void describe_hdf5(const io::Hdf5File& file, const Console& console) {
  for (const std::string& dataset : file.datasets()) {
    const std::optional<std::string> axes = file.attribute(dataset, "axes");
    console.answer("  {}: {}{}", dataset, file.describe_dataset(dataset),
                   axes ? " [" + *axes + "]" : "");
  }
}

/// Returns whether the file has several, so that one must be named.
bool list_named_arrays(const io::Path& file, const Console& console) {
  const std::vector<io::NamedArray> arrays = io::named_arrays(file);
  if (arrays.size() < 2) return false;
  console.answer("{0}: {1} arrays; name one as {0}:/name", file.string(), arrays.size());
  for (const io::NamedArray& entry : arrays) {
    try {
      const io::Source array = entry.open();
      console.answer("  {}: {} {}", entry.name, io::describe(array->shape()), array->info().type);
    } catch (const InputError& error) {
      const std::string_view text = error.what();
      console.answer("  {}: cannot be read: {}", entry.name, text.substr(0, text.find(".\n")));
    }
  }
  return true;
}

void describe_mri_scan(const std::string& name, const Console& console) {
  const mri::Scan scan = mri::open_scan(name);
  console.answer("{}", describe(scan));
  if (scan.noise.samples)
    console.answer("noise: {} samples per channel", scan.noise.samples->shape()[1]);
  if (scan.trajectory.columns == 0) return console.answer("trajectory: none; --traj gives it");
  TrajectorySettings().encode(console, scan, {});
}

/// Grey TIFF files may be a light field's views or a scan's.
void describe_folder(const std::string& name, const Console& console) {
  std::error_code ignored;
  const std::filesystem::directory_iterator entries(name, ignored);
  const bool grey_tiffs = std::any_of(begin(entries), end(entries),
                                      [](const io::Path& file) {
                                        return io::lower_case(file.extension()).starts_with(".tif");
                                      }) &&
                          !io::is_colour_tiff(*io::tiff_files(name).begin());
  try {
    console.answer("{}", describe(holo::open_light_field(name, std::nullopt, {})));
  } catch (const InputError&) {
    if (!grey_tiffs) throw;
  }
  if (!grey_tiffs) return;
  console.answer("as tomography projections:");
  describe_scan(name, console);
}

void describe_file(const std::string& name, const Console& console) {
  const io::ArrayName parts(name);
  std::error_code ignored;
  if (is_directory(parts.file, ignored)) return describe_folder(name, console);
  if (io::names_many_files(parts.file)) return describe_scan(name, console);
  io::require_file(parts.file);
  const bool tiff = io::lower_case(parts.file.extension()).starts_with(".tif");
  if (io::has_image_extension(name) && (!tiff || io::is_colour_tiff(name))) {
    return console.answer("{}: a picture of {}", name,
                          describe(io::read_image(name, io::ImagePart::header)));
  }
  const bool hdf5 = io::is_hdf5(parts.file);
  const bool result = hdf5 && io::Hdf5File(parts.file).attribute("/", "job");
  if (parts.dataset.empty() && describe_emc_file(parts.file, console) && !hdf5) return;
  if (parts.dataset.empty() && list_named_arrays(parts.file, console)) return;
  if (hdf5 && parts.dataset.empty() && mri::holds_scan(parts.file) && !result) {
    return describe_mri_scan(name, console);
  }
  const bool scan = hdf5 && tomo::holds_scan(parts.file);
  if (hdf5 && parts.dataset.empty()) {
    const io::Hdf5File file(parts.file);
    const std::optional<std::string> job = file.attribute("/", "job");
    if (job) {
      console.answer("{}: a result of fourfold {} on {} rank(s), format version {}", name,
                     file.attribute("/", "version").value_or("?"),
                     file.attribute("/", "ranks").value_or("?"),
                     file.attribute("/", "format_version").value_or("?"));
    } else if (!scan) {
      console.answer("{}: HDF5; name an array as {}:/dataset", name, name);
    }
    if (job || !scan) describe_hdf5(file, console);
    if (job) console.answer("its job file:\n{}", *job);
    if (!scan) return;
  }
  if (!scan || (!parts.dataset.empty() && tomo::open_scan(name, {}).degrees.empty())) {
    const io::Source array = io::open_array(name);
    console.answer("{}: {} {}", array->name(), io::describe(array->shape()), array->info().type);
    if (array->info().from_bart && array->shape().back() == 1) describe_mri_scan(name, console);
    if (array->info().complex || (array->shape().size() != 2 && array->shape().size() != 3)) return;
    console.answer("as tomography projections:");
  }
  describe_scan(name, console);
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
      describe_file(file_, context.console);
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
