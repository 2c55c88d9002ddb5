#include "jobs/tomo/files.hpp"

#include "src/io/open_array.hpp"
#include "src/io/text/text_table.hpp"
#include "src/tomo/calibrate/calibration.hpp"
#include "src/tomo/datasets.hpp"

namespace ff::jobs {
namespace {

/// The first field, and perhaps the last.
std::vector<Source> open_fields(const std::string& first, const std::string& last,
                                std::string_view option) {
  if (first.empty() && !last.empty())
    throw InputError(fmt::format("--{0}-end needs --{0}.\nGive both, or neither.", option));
  std::vector<Source> fields;
  for (const std::string& name : {first, last}) {
    if (!name.empty()) fields.push_back(io::open_array(name, {"/deform"}));
  }
  return fields;
}

}  // namespace

void AngleFile::declare(Options& options) {
  options.heading("Geometry");
  options.add("angles", name, "One angle per view, in degrees (default: a scan's own)").path();
}

void AngleFile::open(tomo::AngleSettings& settings) const {
  if (!name.empty()) settings.list = tomo::open_angles(name);
}

void GeometryFiles::declare(Options& options) {
  options.heading("Geometry");
  options
      .add("vectors", vectors,
           "ASTRA's 12 numbers per view, in place of angles, centre, distances and pixel")
      .path();
  options
      .add("shifts", shifts,
           "How far each view's picture has moved, in pixels: COLUMN or ROW COLUMN")
      .path();
}

void GeometryFiles::open(tomo::GeometrySettings& settings) const {
  if (!shifts.empty()) settings.shifts = io::open_array(shifts, {"/shifts"});
  if (vectors.empty()) return;
  use_vectors(io::open_array(vectors, {"/vectors"}), settings);
}

void DeformFiles::declare(Options& options) {
  options.heading("Deformation");
  options
      .add("deform", field,
           "The sample's displacement in voxels, [xyz, z, y, x]; or key fields [key, xyz, z, y, x]")
      .path();
  options
      .add("deform-end", field_end, "The field at the scan's end; it is linear in time until then")
      .path();
  options.add("deform-inverse", inverse, "The inverse of --deform (default: computed)").path();
  options.add("deform-inverse-end", inverse_end, "The inverse of --deform-end (default: computed)")
      .path();
  options
      .add("deform-times", times,
           "Each view's time: 0 at the first field, 1 at the next (default: even steps)")
      .path();
}

tomo::DeformSettings DeformFiles::open() const {
  if (field.empty() && !(field_end + inverse + inverse_end + times).empty())
    throw InputError("the options --deform-... need --deform.\nGive the first field too.");
  return {open_fields(field, field_end, "deform"),
          open_fields(inverse, inverse_end, "deform-inverse"),
          times.empty() ? nullptr : io::without_numbering(io::open_array(times))};
}

void ScanFiles::declare(Options& options) {
  options
      .add("data", data,
           "The scan: HDF5 or NeXus, a scanner's file or its folder, MRC, TIFFs, .npy or "
           "file.h5:/dataset")
      .positional()
      .required()
      .path();
  options.add("flats", flats, "Open-beam frames (default: the scan's own)").path();
  options.add("darks", darks, "Frames without beam (default: the scan's own)").path();
  angles.declare(options);
}

tomo::Scan ScanFiles::open(tomo::ScanSettings& settings, bool needs_angles,
                           bool needs_shifts) const {
  const bool reads_geometry = tomo::calibrates(Run::current());
  const bool angles_given = !angles.name.empty() || settings.angles.given();
  tomo::Scan scan =
      tomo::open_scan(data, {settings.axes, settings.angles.radians, needs_angles && !angles_given,
                             needs_shifts && reads_geometry, reads_geometry, needs_angles});
  if (!scan.found_axes.empty()) settings.axes = scan.found_axes;
  if (!flats.empty()) settings.flats = tomo::open_frames(flats, tomo::FrameKind::flat);
  if (!darks.empty()) settings.darks = tomo::open_frames(darks, tomo::FrameKind::dark);
  angles.open(settings.angles);
  return scan;
}

void VolumeFiles::declare(Options& options) {
  scan.declare(options);
  geometry.declare(options);
  deform.declare(options);
}

tomo::Scan VolumeFiles::open(tomo::VolumeSettings& settings) const {
  tomo::Scan opened = scan.open(settings.scan, geometry.vectors.empty(),
                                (geometry.vectors + geometry.shifts).empty());
  geometry.open(settings.geometry);
  settings.deform = deform.open();
  return opened;
}

void MethodFiles::declare(Options& options) {
  options.heading("Method");
  options.add("start", start, "The volume to start from (default: zeros)").path();
  options.add("volume-mask", volume_mask, "Voxels where this is 0 keep their start value").path();
  options
      .add("projection-mask", projection_mask,
           "Pixels where this is 0 are ignored; axes as the data's")
      .path();
}

void MethodFiles::open(tomo::MethodSettings& settings) const {
  if (!start.empty()) settings.start = tomo::open_volume(start);
  if (!volume_mask.empty()) settings.volume_mask = tomo::open_volume(volume_mask);
  if (!projection_mask.empty()) settings.projection_mask = io::open_array(projection_mask);
  if (!settings.weights.empty() && !settings.weighs_by_transmission())
    settings.pixel_weights = io::open_array(settings.weights);
}

void declare_earlier(Options& options, std::string& name) {
  options.heading("Method");
  options.add("add-to", name, "Then add this array, which has the result's shape").path();
}

}  // namespace ff::jobs
