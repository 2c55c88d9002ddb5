#include "src/emc/formats/model_files.hpp"

#include "src/core/arrays/rearranged.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/mrc.hpp"
#include "src/io/raw/raw_array.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::emc {
namespace {

/// In the wrong byte order, a value's last digits become its exponent: some values are then huge,
/// or all are tiny if they were rounded to fewer digits.
bool has_plausible_peak(const ArraySource& cube) {
  Box middle = whole_box(cube.shape());
  middle[0] = Range{0, 1}.shifted(cube.shape()[0] / 2);
  double peak = 0;
  for (const double value : read_values<double>(cube, middle))
    peak = std::max(peak, std::abs(value));
  return peak > 1e-60 && peak < 1e60;
}

Source open_volumes(const std::string& name) {
  const Path path(name);
  if (lower_case(path.extension()) != ".bin") return io::open_array(name, {"/intens", "/truth"});
  require_file(path);
  if (io::is_hdf5(path)) return io::open_array(name, {"/intens"});
  const auto bytes = static_cast<Index>(file_size(path));
  const Index side = std::lround(std::cbrt(static_cast<double>(bytes) / 8));
  if (8 * side * side * side != bytes) {
    throw InputError(fmt::format(
        "{} has {} bytes, which is no cube of float64 values.\nCopy it again, or save it as HDF5.",
        name, bytes));
  }
  const auto cube = [&](bool swapped) {
    return io::open_raw(path, {side, side, side}, {NumberType::Kind::real, 8, swapped}, 0);
  };
  return cube(!has_plausible_peak(*cube(false)) && has_plausible_peak(*cube(true)));
}

void take_attributes(const ArraySource& array, Volumes& volumes) {
  volumes.voxel_size = io::number_attribute(array, "voxel_size").value_or(0);
  volumes.grid.center =
      static_cast<float>(io::number_attribute(array, "center").value_or(volumes.grid.center));
}

}  // namespace

Volumes read_volumes(const std::string& name, bool flat, bool gaussian) {
  const Source array = open_volumes(name);
  Volumes volumes = volumes_of(array, flat, gaussian);
  take_attributes(*array, volumes);
  return volumes;
}

Volumes read_intensity(const std::string& name, Source& weights) {
  const Source array = open_volumes(name);
  const Shape& shape = array->shape();
  const bool flat = shape.size() == 2 || (shape.size() == 3 ? shape[0] != shape[1] || shape[2] == 1
                                                            : shape.size() == 4 && shape[3] == 1);
  Volumes volumes = volumes_of(
      shape.size() == 3 && shape[2] == 1 ? with_axes(array, {2, 0, 1}) : array, flat, false, true);
  take_attributes(*array, volumes);
  if (const std::optional<io::ArrayName> dataset = io::hdf5_name_of(*array);
      dataset && dataset->dataset == "/intens") {
    const io::Hdf5File file(dataset->file);
    if (file.has("/inter_weight")) weights = file.array("/inter_weight");
  }
  return volumes;
}

bool names_density(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  if (!parts.dataset.empty()) return parts.dataset.ends_with("density");
  return io::is_hdf5(parts.file) && io::Hdf5File(parts.file).has("/density");
}

Volumes read_densities(const std::string& name, std::optional<Range>& shells) {
  Source array = io::open_array(name, {"/density", "/true_density"});
  if (array->shape().size() == 3 && io::is_mrc(io::ArrayName(name).file))
    array = reverse_axes(array);
  Volumes densities = volumes_of(array, false, false);
  densities.voxel_size = io::number_attribute(*array, "voxel_size").value_or(0);
  const std::vector<double> ends = io::list_attribute(*array, "shells");
  if (ends.size() == 2 && ends[0] >= 0 && ends[0] <= ends[1] && ends[1] < densities.grid.side)
    shells = {std::lround(ends[0]), std::lround(ends[1]) + 1};
  return densities;
}

io::Attributes density_attributes(double voxel_size, Range shells) {
  io::Attributes attributes{{"axes", "mode,x,y,z"},
                            {"shells", std::vector{static_cast<double>(shells.begin),
                                                   static_cast<double>(shells.end - 1)}}};
  if (voxel_size > 0)
    attributes.insert({{"voxel_size", std::vector{voxel_size}}, {"voxel_units", "angstrom"}});
  return attributes;
}

io::Attributes volume_attributes(ModelGrid grid, double voxel_size) {
  io::Attributes attributes{{"axes", "mode,x,y,z"}, {"center", std::vector<double>{grid.center}}};
  if (voxel_size > 0) {
    attributes.insert({{"voxel_size", std::vector{voxel_size}}, {"voxel_units", "1/angstrom"}});
  }
  return attributes;
}

Source open_rotations(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  if (io::is_hdf5(parts.file) || io::is_array_file(parts.file))
    return io::open_array(name, {"/quaternions"});
  Source rows = io::open_counted_table(parts.file).rows;
  check_column_names(*rows, "wxyz", "scalar, x, y, z, weight");
  return rows;
}

}  // namespace ff::emc
