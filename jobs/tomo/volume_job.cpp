#include "jobs/tomo/volume_job.hpp"

#include <cmath>

#include "src/io/rearranged.hpp"

namespace ff::jobs {

using namespace tomo;

void VolumeSettings::declare(Options& options, const std::string& usual_center) {
  scan.declare(options);
  output.declare(options).required();
  options.add("shape", shape, "The volume's size in voxels (default: it covers the detector)")
      .shown_as("Z,Y,X")
      .length({3})
      .within(1, longest_side);
  geometry.declare(options, usual_center);
  compute.declare(options);
}

Geometry volume_geometry(const Context& context, VolumeSettings& settings, const ScanInput& input) {
  Geometry geometry;
  geometry.rows = input.shape()[1];
  geometry.columns = input.shape()[2];
  settings.geometry.describe_views(input.scan().degrees, geometry);
  input.require_per_view(settings.geometry.source(), std::ssize(geometry.views), "vectors");
  geometry.volume = {1, 1, 1};
  require_about_z(geometry, settings.geometry.source());  // before its lengths are used

  const std::optional<double> center = settings.geometry.center;
  if (center && std::abs(*center - middle_of(geometry.columns)) > middle_of(geometry.columns + 1)) {
    context.console.warn("--center {:g} is not among the detector's {} columns", *center,
                         geometry.columns);
  }

  const Vector3 voxel = geometry.voxel;
  if (settings.shape.empty()) {
    const auto voxels = [](double length, double side) {
      return std::clamp<Index>(std::llround(length / side), 1, longest_side);
    };
    const double width = static_cast<double>(geometry.columns) * ray_spacing(geometry.views[0]);
    const double height = static_cast<double>(geometry.rows) * std::abs(geometry.views[0].v.z);
    settings.shape = {voxels(height, voxel.z), voxels(width, voxel.y), voxels(width, voxel.x)};
  }
  geometry.volume = settings.shape;
  context.console.note("volume: {} voxels of {:g} x {:g} x {:g}{}", io::describe(geometry.volume),
                       voxel.z, voxel.y, voxel.x, settings.geometry.has_lengths() ? "" : " pixels");
  if (RowMap(geometry).rows_touching({0, geometry.volume[0]}).empty()) {
    throw InputError(fmt::format(
        "{}: no detector row sees the volume.\nCheck the detector's height, and --shape.",
        settings.geometry.source()));
  }
  return geometry;
}

io::Source open_volume(const std::string& name) {
  io::Source volume = io::open_array(name);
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

void write_volume(io::ResultFile& file, const VolumeSettings& settings, const Scan& scan,
                  const Geometry& geometry, const Partition& partition,
                  const View<const float>& slab, const std::string& units) {
  const Vector3 voxel = geometry.voxel;
  io::Attributes attributes{
      {"axes", "z,y,x"}, {"voxel_size", std::vector{voxel.z, voxel.y, voxel.x}}, {"units", units}};
  if (scan.pixel_size) {
    attributes["recorded_pixel_size"] = std::vector{*scan.pixel_size};
    attributes["recorded_pixel_units"] = scan.pixel_units;
  }
  const Range slices = partition.share.slices;
  Box part = volume_box(geometry, partition.share);
  part[0] = share_of(slices, partition.grid.row.size(), partition.grid.row.rank());
  file.write<float>("/volume", geometry.volume, part, slab.part(part[0].shifted(-slices.begin)),
                    attributes);
  write_geometry(file, geometry, scan.degrees, settings.geometry.center);
}

void write_geometry(io::ResultFile& file, const Geometry& geometry,
                    const std::vector<double>& degrees, std::optional<double> center) {
  file.write_table("/vectors", {std::ssize(geometry.views), 12}, vector_table(geometry.views),
                   {{"axes", "view,component"}});
  if (degrees.empty()) return;
  file.write_table("/angles", {std::ssize(degrees)}, degrees,
                   {{"axes", "view"}, {"units", "degrees"}});
  write_center(file, center.value_or(middle_of(geometry.columns)));
}

void write_center(io::ResultFile& file, double column) {
  file.write_table("/center", {}, {column}, {{"units", "column"}});
}

}  // namespace ff::jobs
