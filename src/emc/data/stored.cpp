#include "src/emc/data/stored.hpp"

#include "src/core/arrays/rearranged.hpp"

namespace ff::emc {
namespace {

void take_attributes(const ArraySource& array, Volumes& volumes) {
  volumes.voxel_size = number_attribute(array, "voxel_size").value_or(0);
  volumes.grid.center =
      static_cast<float>(number_attribute(array, "center").value_or(volumes.grid.center));
}

std::vector<double> pixel_values(const ArraySource& array, Index per_pixel) {
  if (element_count(array.shape()) > most_pixels * per_pixel) {
    throw InputError(
        fmt::format("{} is {}, over the limit of {} pixels.\nBin or crop the detector.",
                    array.name(), describe_shape(array.shape()), most_pixels));
  }
  return read_values<double>(array, whole_box(array.shape()));
}

}  // namespace

Volumes stored_volumes(const Source& array, bool flat, bool gaussian) {
  Volumes volumes = volumes_of(array, flat, gaussian);
  take_attributes(*array, volumes);
  return volumes;
}

Volumes stored_intensity(const Source& array, Source& weights) {
  const Shape& shape = array->shape();
  const bool flat = shape.size() == 2 || (shape.size() == 3 ? shape[0] != shape[1] || shape[2] == 1
                                                            : shape.size() == 4 && shape[3] == 1);
  Volumes volumes = volumes_of(
      shape.size() == 3 && shape[2] == 1 ? with_axes(array, {2, 0, 1}) : array, flat, false, true);
  take_attributes(*array, volumes);
  const ArrayInfo& info = array->info();
  if (info.dataset == "/intens" && info.holder->has("/inter_weight"))
    weights = info.holder->array("/inter_weight");
  return volumes;
}

Volumes stored_densities(const Source& array, std::optional<Range>& shells) {
  Volumes densities = volumes_of(array, false, false);
  densities.voxel_size = number_attribute(*array, "voxel_size").value_or(0);
  const std::vector<double> ends = list_attribute(*array, "shells");
  if (ends.size() == 2 && ends[0] >= 0 && ends[0] <= ends[1] && ends[1] < densities.grid.side)
    shells = {std::lround(ends[0]), std::lround(ends[1]) + 1};
  return densities;
}

Attributes density_attributes(double voxel_size, Range shells) {
  Attributes attributes{{"axes", "mode,x,y,z"},
                        {"shells", std::vector{static_cast<double>(shells.begin),
                                               static_cast<double>(shells.end - 1)}}};
  if (voxel_size > 0)
    attributes.insert({{"voxel_size", std::vector{voxel_size}}, {"voxel_units", "angstrom"}});
  return attributes;
}

Attributes volume_attributes(ModelGrid grid, double voxel_size) {
  Attributes attributes{{"axes", "mode,x,y,z"}, {"center", std::vector<double>{grid.center}}};
  if (voxel_size > 0) {
    attributes.insert({{"voxel_size", std::vector{voxel_size}}, {"voxel_units", "1/angstrom"}});
  }
  return attributes;
}

Detector stored_detector(const DatasetReader& datasets) {
  Detector detector{datasets.name(), {}};
  std::vector<double> table;  // [pixel, column]
  for (std::size_t column = 0; column < detector_columns.size(); ++column) {
    const std::vector<double> values = pixel_values(*datasets.array(detector_columns[column]), 1);
    if (column == 0) table.resize(values.size() * detector_columns.size());
    if (values.size() * detector_columns.size() != table.size()) {
      throw InputError(fmt::format(
          "{}: {} has {} values, but /qx has {}.\nMake the detector again.", detector.name,
          detector_columns[column], values.size(), table.size() / detector_columns.size()));
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      table[i * detector_columns.size() + column] = values[i];
  }
  const auto scalar = [&](const char* name) {
    return datasets.has(name) ? pixel_values(*datasets.array(name), 1)[0] : 0;
  };
  detector.distance = scalar("/detd");
  detector.ewald_radius = scalar("/ewald_rad");
  detector.wavelength = scalar("/wavelength");
  detector.set_pixels(table);
  if (datasets.has("/background")) detector.set_background(*datasets.array("/background"));
  return detector;
}

Detector detector_of_table(const ArraySource& rows) {
  if (rows.shape().size() != 2 || rows.shape()[1] != Detector::table_columns) {
    throw InputError(fmt::format(
        "{} is a table of {}, not a detector.\nGive each pixel a line: qx qy qz corr mask.",
        rows.name(), describe_shape(rows.shape())));
  }
  check_column_names(rows, "xyz", "qx, qy, qz, corr, mask");
  Detector detector{rows.name(), {}};
  detector.set_pixels(pixel_values(rows, Detector::table_columns));
  return detector;
}

}  // namespace ff::emc
