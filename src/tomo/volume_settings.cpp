#include "src/tomo/volume_settings.hpp"

#include <cmath>

#include "src/core/arrays/dataset_reader.hpp"
#include "src/tomo/calibrate/calibration.hpp"
#include "src/tomo/geometry/extents.hpp"
#include "src/tomo/geometry/geometry_checks.hpp"
#include "src/tomo/geometry/orbit.hpp"

namespace ff::tomo {

namespace {

/// --rows and --bin change the default volume, which other options may have been meant for.
void warn_of_window(const Log& log, const VolumeSettings& settings, const Geometry& geometry) {
  const CorrectionSettings& window = settings.scan.corrections;
  const bool deforms = !settings.deform.fields.empty();
  if (deforms && !window.rows.empty() && settings.shape.empty()) {
    log.warn(
        "the field is taken to span only the {} slice(s) that --rows leaves; one for the whole "
        "sample needs all rows",
        geometry.volume[0]);
  }
  if (deforms && !window.bin.empty() && settings.geometry.voxel.empty()) {
    log.warn(
        "the field is taken to count in the larger voxels of --bin; one for unbinned voxels must "
        "be divided by the bin");
  }
  if (!window.rows.empty() && !settings.geometry.volume_center.empty() &&
      (rows_touching(geometry, {0, 1}).empty() ||
       rows_touching(geometry, {geometry.volume[0] - 1, geometry.volume[0]}).empty())) {
    log.warn(
        "some slices lie beyond --rows, and stay 0; --volume-center counts z from the whole "
        "detector's middle");
  }
}

/// A dataset of one number in the file that holds an array.
std::optional<double> number_beside(const ArraySource& array, const std::string& dataset) {
  const auto& file = array.info().holder;
  if (!file || file->shape_of(dataset) != Shape()) return std::nullopt;
  return read_values<double>(*file->array(dataset), {}).at(0);
}

/// A field that `recon` has estimated holds for the axis that it found.
void adopt_axis_of(const ArraySource& field, const Source& angles, GeometrySettings& placing) {
  const auto& file = field.info().holder;
  if (placing.vectors || !file || !file->has("/volume")) return;
  const std::optional<double> center = number_beside(field, "/center");
  const std::optional<double> roll = number_beside(field, "/roll");
  const std::optional<double> direction = number_beside(field, "/direction");
  if (!center || !roll || !direction) return;
  if (!placing.center) placing.center = center;
  if (placing.tilt.empty() && *roll != 0) placing.tilt = {*roll};
  if (placing.direction || *direction >= 0) return;
  // A result's own angles are reversed already.
  placing.direction = angles && number_beside(*angles, "/direction").value_or(1) < 0 ? 1 : -1;
}

/// Those that make a mirror image. In level parallel rays, flipped columns only turn the volume by
/// half a turn; and vectors say for themselves which way the pixels count.
Flips mirroring_flips(const Scan& scan, const GeometrySettings& placing) {
  if (placing.vectors) return {};
  return {scan.stated.flips.rows, scan.stated.flips.columns && !placing.beam.level()};
}

}  // namespace

void VolumeSettings::declare(Options& options, const std::string& usual_center) {
  scan.declare(options);
  options.heading("Geometry");
  options.add("shape", shape, "The volume's size in voxels (default: it covers the detector)")
      .shown_as("Z,Y,X")
      .length({3})
      .within(1, longest_side);
  geometry.declare(options, usual_center);
  compute.declare(options);
}

void VolumeSettings::declare_calibration(Options& options) {
  options.heading("Geometry");
  options.add("direction", geometry.direction, Choices<int>{{"1", 1}, {"-1", -1}},
              "-1 if the stage turns against the angles (default: for a cone, searched for)");
  options.add("find-direction", find_direction, "Search for a cone's direction (default: on)")
      .incidental();
}

void hold_path(VolumeSettings& settings, Geometry& geometry) {
  GeometrySettings& placing = settings.geometry;
  if (!settings.shape.empty() || (!placing.helix && !placing.vectors && !placing.center_row))
    return;
  const auto [lowest, highest] = travel_of(geometry);
  const double slices = (highest - lowest) / geometry.voxel.z;
  // Vectors that only jitter, or whose circle is askew, keep the usual volume.
  if (placing.vectors && (fit_orbit(geometry).fault.empty() ||
                          slices < 0.25 * static_cast<double>(geometry.volume[0]) + 2))
    return;
  if (placing.helix || placing.vectors) {
    geometry.volume[0] =
        std::min<Index>(geometry.volume[0] + std::llround(std::min(slices, 1e9)), longest_side);
  }
  const double middle = (lowest + highest) / 2;
  if (placing.volume_center.empty() && std::abs(middle - geometry.center.z) > geometry.voxel.z) {
    geometry.center.z = middle;
    placing.volume_center = {middle, 0, 0};
  }
  check_volume(geometry, placing.source());
}

std::shared_ptr<const ScanInput> open_input(const Run& run, const Scan& scan,
                                            VolumeSettings& settings, bool decides) {
  if (calibrates(run)) settings.geometry.adopt(scan, run.log);
  if (!settings.deform.fields.empty())
    adopt_axis_of(*settings.deform.fields[0], settings.scan.angles.list, settings.geometry);
  settings.geometry.check(settings.scan.angles, run.log);
  Scan as_stored = scan;
  // In a mirror, the stage turns the other way.
  if (mirroring_flips(scan, settings.geometry).columns)
    for (double& angle : as_stored.degrees) angle = 0 - angle;
  return std::make_shared<const ScanInput>(run, std::move(as_stored), settings.scan,
                                           !settings.geometry.vectors, decides && calibrates(run));
}

ScanGeometry volume_geometry(VolumeSettings& settings, const ScanInput& input, bool mirrored) {
  const std::string source = settings.geometry.source();
  ScanGeometry described = settings.geometry.describe(
      input.scan().degrees, {input.shape()[1], input.shape()[2]}, input.window());
  Geometry& geometry = described.used;
  input.require_per_view(source, std::ssize(geometry.views), "vectors");
  const double columns =
      mirrored ? mirrored_columns(geometry) : static_cast<double>(geometry.columns);
  geometry.volume = settings.shape.empty() ? volume_covering(geometry, columns) : settings.shape;
  check_volume(geometry, source);
  if (!rows_touching(geometry, {0, geometry.volume[0]}).empty()) return described;
  throw InputError(
      fmt::format("{}: no detector row sees the volume.\nCheck the detector's height, "
                  "--volume-center and --shape.",
                  source));
}

void undo_flips(const Scan& scan, const GeometrySettings& placing, ScanGeometry& geometry) {
  const Flips flips = mirroring_flips(scan, placing);
  if (!flips.rows && !flips.columns) return;
  const auto step = [&](Vector3 v) {
    return Vector3{flips.columns ? -v.x : v.x, v.y, flips.rows ? -v.z : v.z};
  };
  const Vector3 middle = geometry.used.center;
  const auto point = [&](Vector3 p) { return middle + step(p - middle); };
  for (std::vector<ViewVectors>* const views : {&geometry.recorded, &geometry.used.views}) {
    for (ViewVectors& view : *views) {
      view = {geometry.used.beam == Beam::cone ? point(view.ray) : step(view.ray),
              point(view.middle), step(view.u), step(view.v)};
    }
  }
}

void settle_geometry(const Run& run, const Scan& scan, VolumeSettings& settings,
                     BackProjection back, ScanGeometry& geometry) {
  const Log& log = run.log;
  Geometry& used = geometry.used;
  const Index columns = geometry.recorded_columns;
  const std::optional<double> center = settings.geometry.center;
  if (center && std::abs(*center - middle_of(columns)) > middle_of(columns + 1))
    log.warn("--center {:g} is not among the detector's {} columns", *center, columns);
  if (used.beam == Beam::cone) log.note("cone beam: magnification {:.4g}", magnification(used));
  if (scan.records_cone && !settings.geometry.beam.diverges()) {
    log.warn(
        "{} records a cone beam, but is taken as parallel; give its distances, or it as --vectors",
        scan.name);
  }
  warn_of_window(log, settings, used);
  settings.shape = used.volume;
  const Vector3 middle = used.center;
  log.note("volume: {} voxels of {:g} x {:g} x {:g}{}{}", describe_shape(used.volume), used.voxel.z,
           used.voxel.y, used.voxel.x,
           settings.geometry.length_unit() == "length" ? ""
           : settings.geometry.unit.empty()            ? " pixels"
                                                       : " " + settings.geometry.unit,
           length(middle) == 0
               ? ""
               : fmt::format(", about z {:g}, y {:g}, x {:g}", middle.z, middle.y, middle.x));
  const Flips flips = mirroring_flips(scan, settings.geometry);
  if (flips.rows) log.note("the detector's rows are flipped, so slice 0 lies at its last row");
  if (flips.columns)
    log.note("the detector's columns are flipped, so x and the file's angles are reversed");
  undo_flips(scan, settings.geometry, geometry);
  used.deformation = settings.deform.load(run, used, back != BackProjection::matched);
  if (used.deformation) check_volume(used, settings.geometry.source());
  if (back == BackProjection::matched) check_cone_angle(used, settings.geometry.source());
}

}  // namespace ff::tomo
