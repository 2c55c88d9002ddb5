#include "jobs/tomo/results.hpp"

namespace ff::jobs {

using namespace tomo;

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
                    const std::vector<double>& degrees, const GeometrySettings& settings) {
  file.write_table("/vectors", {std::ssize(geometry.recorded), 12}, vector_table(geometry.recorded),
                   {{"axes", "view,component"},
                    {"beam", geometry.used.beam == Beam::cone ? "cone" : "parallel"}});
  if (degrees.empty()) return;
  file.write_table("/angles", {std::ssize(degrees)}, settings.turned(degrees),
                   {{"axes", "view"}, {"units", "degrees"}});
  write_axis(file, settings, geometry.recorded_columns);
}

void write_axis(io::ResultFile& file, const GeometrySettings& settings, Index columns) {
  file.write_table("/center", {}, {settings.center.value_or(middle_of(columns))},
                   {{"units", "column"}});
  file.write_table("/roll", {}, {settings.tilt.empty() ? 0 : settings.tilt[0]},
                   {{"units", "degrees"}});
  file.write_table("/direction", {}, {static_cast<double>(settings.direction.value_or(1))}, {});
}

void write_shifts(io::ResultFile& file, const std::vector<double>& shifts) {
  file.write_table("/shifts", {std::ssize(shifts) / 2, 2}, shifts,
                   {{"axes", "view,row_and_column"}, {"units", "pixels"}});
}

}  // namespace ff::jobs
