#include "src/tomo/datasets.hpp"

#include <fmt/ranges.h>

#include "src/core/arrays/dataset_reader.hpp"

namespace ff::tomo {
namespace {

void write_shifts(DatasetWriter& file, const std::vector<double>& shifts) {
  file.write_table("/shifts", {std::ssize(shifts) / 2, 2}, shifts,
                   {{"axes", "view,row_and_column"}, {"units", "pixels"}});
}

}  // namespace

Attributes volume_attributes(const Scan& scan, const Geometry& geometry, const std::string& units) {
  const auto slowest_first = [](Vector3 vector) {
    return std::vector{vector.z, vector.y, vector.x};
  };
  Attributes attributes{{"axes", "z,y,x"},
                        {"voxel_size", slowest_first(geometry.voxel)},
                        {"volume_center", slowest_first(geometry.center)},
                        {"units", units}};
  if (scan.pixel_size) {
    attributes["recorded_pixel_size"] = std::vector{scan.pixel_size->value};
    attributes["recorded_pixel_units"] = scan.pixel_size->units;
  }
  return attributes;
}

void write_geometry(DatasetWriter& file, const ScanGeometry& geometry,
                    const std::vector<double>& degrees, const GeometrySettings& settings) {
  file.write_table("/vectors", {std::ssize(geometry.recorded), 12}, vector_table(geometry.recorded),
                   {{"axes", "view,component"},
                    {"beam", geometry.used.beam == Beam::cone ? "cone" : "parallel"}});
  if (degrees.empty()) return;
  file.write_table("/angles", {std::ssize(degrees)}, settings.turned(degrees),
                   {{"axes", "view"}, {"units", "degrees"}});
  write_axis(file, settings, geometry.recorded_columns);
}

void write_axis(DatasetWriter& file, const GeometrySettings& settings, Index columns) {
  file.write_table("/center", {}, {settings.center.value_or(middle_of(columns))},
                   {{"units", "column"}});
  file.write_table("/roll", {}, {settings.tilt.empty() ? 0 : settings.tilt[0]},
                   {{"units", "degrees"}});
  file.write_table("/direction", {}, {static_cast<double>(settings.direction.value_or(1))}, {});
}

void write_fields(DatasetWriter& file, const KeyFields& fields) {
  file.write_table("/deform", fields.stored_shape(), fields.stored_values(),
                   {{"axes", "key,component,z,y,x"}, {"units", "voxels"}});
}

void use_vectors(const Source& vectors, GeometrySettings& settings) {
  settings.vectors = vectors;
  if (vectors && !settings.beam.shape && text_attribute(*vectors, "beam") == "cone")
    settings.beam.shape = BeamShape::cone;
}

void check_voxels(const Log& log, const ArraySource& volume, const Geometry& geometry) {
  const std::vector<double> stored = list_attribute(volume, "voxel_size");
  const Vector3 used = geometry.voxel;
  if (stored.size() != 3 ||
      length(Vector3{stored[2], stored[1], stored[0]} - used) < 1e-4 * length(used))
    return;
  log.warn("{} has voxels of {:g}, but is taken to have {:g},{:g},{:g}; --voxel sets them",
           volume.name(), fmt::join(stored, ","), used.z, used.y, used.x);
}

Attributes volume_attributes(const Plan& plan) {
  return volume_attributes(plan.input->scan(), plan.geometry.used,
                           plan.settings.geometry.density_unit());
}

Attributes volume_attributes(const TrialPlan& plan) {
  Attributes attributes = volume_attributes(plan.slice);
  std::get<std::string>(attributes["axes"]) = "trial,y,x";
  return attributes;
}

void write_result(DatasetWriter& file, const Plan& plan, const Result& result) {
  write_geometry(file, plan.geometry, plan.input->scan().degrees, plan.settings.geometry);
  if (plan.alignment) write_shifts(file, plan.alignment->shifts);
  if (plan.deformation) write_fields(file, plan.deformation->field);
  if (!result.method.direct()) write_history(file, result.history);
}

void write_result(DatasetWriter& file, const TrialPlan& plan) {
  file.write_table("/centers", {std::ssize(plan.centers)}, plan.centers,
                   {{"axes", "trial"}, {"units", "column"}});
}

void write_result(DatasetWriter& file, const AlignPlan& plan, const Alignment& alignment) {
  GeometrySettings found = plan.settings.geometry;
  found.direction = alignment.direction;
  found.tilt = alignment.tilt;
  write_shifts(file, alignment.shifts);
  write_axis(file, found, plan.input->shape()[2]);
  write_history(file, alignment.history, "step");
}

}  // namespace ff::tomo
