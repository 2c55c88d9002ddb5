#include "jobs/mri/files.hpp"

#include "src/io/open_array.hpp"
#include "src/io/text/text_table.hpp"
#include "src/mri/formats/scan_file.hpp"

namespace ff::jobs {

Option& declare_trajectory(Options& options, std::string& name) {
  return options
      .add("traj", name, "The trajectory, [..., 2 or 3] with kx first (default: the scan's own)")
      .path();
}

Source open_trajectory(const std::string& name) {
  return name.empty() ? nullptr : io::open_array(name, {"/trajectory"});
}

Source open_maps(const std::string& name) {
  return name.empty() ? nullptr : io::open_array(name, {"/maps"});
}

void MriScanFiles::declare(Options& options, bool needs_samples) {
  options
      .add("data", data, "The scan: ISMRMRD, the CG-SENSE challenge's HDF5, or samples [coil, ...]")
      .positional()
      .path()
      .is_required = needs_samples;
  declare_trajectory(options, trajectory);
}

mri::Scan MriScanFiles::open(const Log& log) const {
  if (data.empty()) {
    if (trajectory.empty())
      throw InputError("there is no trajectory.\nName a scan, or give --traj.");
    return mri::scan_of_trajectory(open_trajectory(trajectory));
  }
  mri::Scan scan = mri::open_scan(data);
  log.note("{}", describe(scan));
  if (!trajectory.empty()) use_trajectory(open_trajectory(trajectory), scan);
  return scan;
}

void NoiseFile::declare(Options& options) {
  options.heading("Coils");
  options
      .add("noise", name,
           "Noise samples [coil, ...], or an ISMRMRD file with noise scans (default: the scan's "
           "own)")
      .path();
}

void NoiseFile::open(const mri::Scan& scan, mri::CoilSettings& settings) const {
  if (!name.empty()) settings.noise = mri::open_noise(name, scan.coils);
}

void WeightsFile::declare(Options& options) {
  options.heading("Method");
  options.add("weights", name, "In place of --density, an array with a weight for each sample")
      .path();
}

void WeightsFile::open(mri::WeightSettings& settings) const {
  if (!name.empty()) settings.weights = io::without_numbering(io::open_array(name, {"/weights"}));
}

}  // namespace ff::jobs
