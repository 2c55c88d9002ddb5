#include "jobs/mri/files.hpp"

#include "src/io/open_array.hpp"
#include "src/io/text/text_table.hpp"
#include "src/mri/formats/scan_file.hpp"
#include "src/mri/scan/cartesian.hpp"

namespace ff::jobs {

Source open_trajectory(const std::string& name) {
  return name.empty() ? nullptr : io::open_array(name, {"/trajectory"});
}

Source open_maps(const std::string& name) {
  return name.empty() ? nullptr : io::open_array(name, {"/map_sets", "/maps"});
}

void FieldFiles::declare(Options& options) {
  options.heading("Off-resonance");
  options
      .add("field-map", map,
           "The field in Hz, [y, x], [z, y, x] or [slice, z, y, x], on the image's field of view")
      .path();
  options
      .add("times", times,
           "In place of --dwell, the seconds at each sample of a readout, or of the scan")
      .path();
}

void FieldFiles::open(mri::FieldSettings& settings) const {
  if (!map.empty()) settings.map = io::open_array(map, {"/field"});
  if (!times.empty()) settings.times = io::without_numbering(io::open_array(times, {"/times"}));
}

void TimeFiles::declare(Options& options) {
  options.heading("Time");
  options.add("frame-labels", labels, "Each readout's frame, counted from 0, or -1 to drop it")
      .path();
  options.add("basis", basis, "Solve for the terms of this temporal subspace, [term, time]").path();
}

void TimeFiles::open(mri::FrameSettings& settings) const {
  if (!labels.empty()) settings.labels = io::without_numbering(io::open_array(labels, {"/labels"}));
  if (!basis.empty()) settings.basis = io::open_array(basis, {"/basis"});
}

void MriScanFiles::declare(Options& options, bool needs_samples) {
  options.add("data", data, "The scan: ISMRMRD, another known HDF5 layout, or samples [coil, ...]")
      .positional()
      .path()
      .is_required = needs_samples;
  options
      .add("traj", trajectory,
           "The trajectory, [..., 2 or 3] with kx first (default: the scan's own, or Cartesian)")
      .path();
}

mri::Scan MriScanFiles::open(const Log& log) const {
  if (data.empty()) {
    if (trajectory.empty())
      throw InputError("there is no trajectory.\nName a scan, or give --traj.");
    return mri::scan_of_trajectory(open_trajectory(trajectory));
  }
  mri::Scan scan = mri::open_scan(data);
  trajectory.empty() ? complete_trajectory(scan)
                     : use_trajectory(open_trajectory(trajectory), scan);
  log.note("{}", describe(scan));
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
