#include "src/emc/formats/detector_file.hpp"

#include "src/emc/data/stored.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::emc {
namespace {

Detector read_text_detector(const Path& path) {
  const auto [heading, rows] = io::open_counted_table(path);
  Detector detector = detector_of_table(*rows);
  if (heading.size() >= 3) {
    detector.distance = heading[1];
    detector.ewald_radius = heading[2];
  }
  return detector;
}

}  // namespace

Detector read_detector(const Path& path) {
  require_file(path);
  return io::is_hdf5(path) ? stored_detector(*io::datasets_of(path)) : read_text_detector(path);
}

bool holds_detector(const Path& path) {
  return io::is_hdf5(path) && io::Hdf5File(path).has(detector_columns[0]);
}

void write_detector(io::ResultFile& file, const Detector& detector) {
  const Shape shape{std::ssize(detector.pixels)};
  std::array<std::vector<double>, 4> columns;
  std::vector<std::int32_t> masks;
  for (const auto& [q, correction, mask] : detector.pixels) {
    for (std::size_t axis = 0; axis < q.size(); ++axis) columns[axis].push_back(q[axis]);
    columns.back().push_back(correction);
    masks.push_back(static_cast<std::int32_t>(mask));
  }
  for (std::size_t column = 0; column < columns.size(); ++column) {
    file.write_table(detector_columns[column], shape, columns[column], {{"axes", "pixel"}});
  }
  file.write_whole<std::int32_t>(detector_columns.back(), shape, view_of(masks),
                                 {{"axes", "pixel"}});
  file.write_table("/detd", {}, {detector.distance}, {{"units", "pixel"}});
  file.write_table("/ewald_rad", {}, {detector.ewald_radius}, {{"units", "voxel"}});
  if (!detector.background.empty())
    file.write_table("/background", shape, detector.background,
                     {{"axes", "pixel"}, {"units", "photon"}});
  if (detector.wavelength > 0) {
    file.write_table("/wavelength", {}, {detector.wavelength}, {{"units", "angstrom"}});
  }
}

}  // namespace ff::emc
