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
