#include "jobs/tomo/volume_job.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "src/core/arrays/rearranged.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"
#include "src/tomo/geometry/extents.hpp"
#include "src/tomo/geometry/geometry_checks.hpp"
#include "src/tomo/geometry/orbit.hpp"

namespace ff::jobs {

using namespace tomo;

namespace {

/// --rows and --bin change the default volume, which other options may have been meant for.
void warn_of_window(const Console& console, const VolumeSettings& settings,
                    const Geometry& geometry) {
  const CorrectionSettings& window = settings.scan.corrections;
  const bool deforms = !settings.deform.field.empty();
  if (deforms && !window.rows.empty() && settings.shape.empty()) {
    console.warn(
        "the field is taken to span only the {} slice(s) that --rows leaves; one for the whole "
        "sample needs all rows",
        geometry.volume[0]);
  }
  if (deforms && !window.bin.empty() && settings.geometry.voxel.empty()) {
    console.warn(
        "the field is taken to count in the larger voxels of --bin; one for unbinned voxels must "
        "be divided by the bin");
  }
  if (!window.rows.empty() && !settings.geometry.volume_center.empty() &&
      (rows_touching(geometry, {0, 1}).empty() ||
       rows_touching(geometry, {geometry.volume[0] - 1, geometry.volume[0]}).empty())) {
    console.warn(
        "some slices lie beyond --rows, and stay 0; --volume-center counts z from the whole "
        "detector's middle");
  }
}

/// A scan that `simulate` or `project` wrote lists its geometry, which is used only on request.
void warn_of_recorded_cone(const Console& console, const VolumeSettings& settings) {
  const io::Path file = io::ArrayName(settings.scan.data).file;
  if (settings.geometry.beam.diverges() || !is_regular_file(file) || !io::is_hdf5(file) ||
      io::Hdf5File(file).attribute("/vectors", "beam") != "cone")
    return;
  console.warn(
      "{} records a cone beam, but is taken as parallel; give its distances, or it as --vectors",
      file.string());
}

}  // namespace

void VolumeSettings::declare(Options& options, const std::string& usual_center) {
  scan.declare(options);
  scan.corrections.declare(options);
  output.declare(options, "/volume as .npy or .tif").required();
  tiff.declare(options);
  options.heading("Geometry");
  options.add("shape", shape, "The volume's size in voxels (default: it covers the detector)")
      .shown_as("Z,Y,X")
      .length({3})
      .within(1, longest_side);
  geometry.declare(options, usual_center);
  deform.declare(options);
  compute.declare(options);
}

void SumSettings::declare(Options& options) {
  options.heading("Method");
  options.add("scale", scale, "Multiply the result by this");
  options.add("add-to", earlier, "Then add this array, which has the result's shape").path();
}

void SumSettings::apply(const Context& context, const io::Source& array, const Box& box,
                        const Communicator& holders, const View<float>& values) const {
  if (scale != 1) axpby(static_cast<float>(scale), values, 0, values);
  if (array) axpby(1, load_finite(context, array, box, holders), 1, values);
}

ScanGeometry volume_geometry(VolumeSettings& settings, const ScanInput& input, bool mirrored) {
  const std::string source = settings.geometry.source();
  ScanGeometry described = settings.geometry.describe(
      input.scan().degrees, {input.shape()[1], input.shape()[2]}, input.window());
  Geometry& geometry = described.used;
  input.require_per_view(source, std::ssize(geometry.views), "vectors");
  auto columns = static_cast<double>(geometry.columns);
  if (mirrored) {
    const double offset =
        axis_column(geometry, fit_orbit(geometry), geometry.views[0]) - middle_of(geometry.columns);
    columns += 2 * std::round(std::fmin(std::abs(offset), columns / 2));
  }
  geometry.volume = settings.shape.empty() ? volume_covering(geometry, columns) : settings.shape;
  check_volume(geometry, source);
  if (!rows_touching(geometry, {0, geometry.volume[0]}).empty()) return described;
  throw InputError(
      fmt::format("{}: no detector row sees the volume.\nCheck the detector's height, "
                  "--volume-center and --shape.",
                  source));
}

void settle_geometry(const Context& context, VolumeSettings& settings, BackProjection back,
                     ScanGeometry& geometry) {
  const Console& console = context.console;
  Geometry& used = geometry.used;
  const Index columns = geometry.recorded_columns;
  const std::optional<double> center = settings.geometry.center;
  if (center && std::abs(*center - middle_of(columns)) > middle_of(columns + 1))
    console.warn("--center {:g} is not among the detector's {} columns", *center, columns);
  if (used.beam == Beam::cone) console.note("cone beam: magnification {:.4g}", magnification(used));
  warn_of_recorded_cone(console, settings);
  warn_of_window(console, settings, used);
  settings.shape = used.volume;
  const Vector3 middle = used.center;
  console.note("volume: {} voxels of {:g} x {:g} x {:g}{}{}", io::describe(used.volume),
               used.voxel.z, used.voxel.y, used.voxel.x,
               settings.geometry.has_lengths() ? "" : " pixels",
               length(middle) == 0
                   ? ""
                   : fmt::format(", about z {:g}, y {:g}, x {:g}", middle.z, middle.y, middle.x));
  used.deformation = settings.deform.load(context, used, back != BackProjection::matched);
  if (used.deformation) check_volume(used, settings.geometry.source());
  if (back == BackProjection::matched) check_cone_angle(used, settings.geometry.source());
}

io::Source open_volume(const std::string& name) {
  io::Source volume = io::open_array(name, {"/volume", "/truth"});
  if (volume->shape().size() == 2) volume = io::with_axes(volume, {io::new_axis, 0, 1});
  const Shape& shape = volume->shape();
  if (shape.size() != 3 || *std::max_element(shape.begin(), shape.end()) > longest_side) {
    throw InputError(
        fmt::format("{} is {}.\nA volume is [z, y, x] or one slice [y, x], with at most "
                    "{} voxels a side.",
                    volume->name(), io::describe(shape), longest_side));
  }
  return volume;
}

void check_voxels(const Console& console, const io::ArraySource& volume, const Geometry& geometry) {
  const std::vector<double> stored = io::list_attribute(volume, "voxel_size");
  const Vector3 used = geometry.voxel;
  if (stored.size() != 3 ||
      length(Vector3{stored[2], stored[1], stored[0]} - used) < 1e-4 * length(used))
    return;
  console.warn("{} has voxels of {:g}, but is taken to have {:g},{:g},{:g}; --voxel sets them",
               volume.name(), fmt::join(stored, ","), used.z, used.y, used.x);
}

io::Attributes volume_attributes(const Scan& scan, const Geometry& geometry,
                                 const std::string& units) {
  const auto slowest_first = [](Vector3 vector) {
    return std::vector{vector.z, vector.y, vector.x};
  };
  io::Attributes attributes{{"axes", "z,y,x"},
                            {"voxel_size", slowest_first(geometry.voxel)},
                            {"volume_center", slowest_first(geometry.center)},
                            {"units", units}};
  if (scan.pixel_size) {
    attributes["recorded_pixel_size"] = std::vector{scan.pixel_size->value};
    attributes["recorded_pixel_units"] = scan.pixel_size->units;
  }
  return attributes;
}

void write_geometry(io::ResultFile& file, const ScanGeometry& geometry,
                    const std::vector<double>& degrees, std::optional<double> center) {
  file.write_table("/vectors", {std::ssize(geometry.recorded), 12}, vector_table(geometry.recorded),
                   {{"axes", "view,component"},
                    {"beam", geometry.used.beam == Beam::cone ? "cone" : "parallel"}});
  if (degrees.empty()) return;
  file.write_table("/angles", {std::ssize(degrees)}, degrees,
                   {{"axes", "view"}, {"units", "degrees"}});
  write_center(file, center.value_or(middle_of(geometry.recorded_columns)));
}

void write_center(io::ResultFile& file, double column) {
  file.write_table("/center", {}, {column}, {{"units", "column"}});
}

}  // namespace ff::jobs
