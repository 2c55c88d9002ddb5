#include "src/emc/formats/detector_file.hpp"

#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::emc {
namespace {

constexpr std::array column_names{"/qx", "/qy", "/qz", "/corr", "/mask"};

std::vector<double> pixel_values(const ArraySource& array, Index per_pixel) {
  if (element_count(array.shape()) > most_pixels * per_pixel) {
    throw InputError(
        fmt::format("{} is {}, over the limit of {} pixels.\nBin or crop the detector.",
                    array.name(), describe_shape(array.shape()), most_pixels));
  }
  return read_values<double>(array, whole_box(array.shape()));
}

/// Returns the table [pixel, column].
std::vector<double> read_hdf5_detector(const io::Hdf5File& file, Detector& detector) {
  std::vector<double> table;
  for (std::size_t column = 0; column < column_names.size(); ++column) {
    const std::vector<double> values = pixel_values(*file.array(column_names[column]), 1);
    if (column == 0) table.resize(values.size() * column_names.size());
    if (values.size() * column_names.size() != table.size()) {
      throw InputError(fmt::format(
          "{}: {} has {} values, but /qx has {}.\nMake the detector again.", detector.name,
          column_names[column], values.size(), table.size() / column_names.size()));
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      table[i * column_names.size() + column] = values[i];
  }
  const auto scalar = [&](const char* name) {
    return file.has(name) ? pixel_values(*file.array(name), 1)[0] : 0;
  };
  detector.distance = scalar("/detd");
  detector.ewald_radius = scalar("/ewald_rad");
  detector.wavelength = scalar("/wavelength");
  return table;
}

std::vector<double> read_text_detector(const Path& path, Detector& detector) {
  const auto [heading, rows] = io::open_counted_table(path);
  if (rows->shape().size() != 2 || rows->shape()[1] != Detector::table_columns) {
    throw InputError(fmt::format(
        "{} is a table of {}, not a detector.\nGive each pixel a line: qx qy qz corr mask.",
        detector.name, describe_shape(rows->shape())));
  }
  check_column_names(*rows, "xyz", "qx, qy, qz, corr, mask");
  if (heading.size() >= 3) {
    detector.distance = heading[1];
    detector.ewald_radius = heading[2];
  }
  return pixel_values(*rows, Detector::table_columns);
}

}  // namespace

Detector read_detector(const Path& path) {
  require_file(path);
  Detector detector{path.string(), {}};
  const std::vector<double> table = io::is_hdf5(path)
                                        ? read_hdf5_detector(io::Hdf5File(path), detector)
                                        : read_text_detector(path, detector);
  detector.set_pixels(table);
  return detector;
}

bool holds_detector(const Path& path) {
  return io::is_hdf5(path) && io::Hdf5File(path).has(column_names[0]);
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
    file.write_table(column_names[column], shape, columns[column], {{"axes", "pixel"}});
  }
  file.write_whole<std::int32_t>(column_names.back(), shape, view_of(masks), {{"axes", "pixel"}});
  file.write_table("/detd", {}, {detector.distance}, {{"units", "pixel"}});
  file.write_table("/ewald_rad", {}, {detector.ewald_radius}, {{"units", "voxel"}});
  if (detector.wavelength > 0) {
    file.write_table("/wavelength", {}, {detector.wavelength}, {{"units", "angstrom"}});
  }
}

}  // namespace ff::emc
