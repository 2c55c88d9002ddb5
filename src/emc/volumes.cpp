#include "src/emc/volumes.hpp"

#include <fmt/format.h>

#include "kernels/core/random.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::emc {
namespace {

/// In the wrong byte order, a value's last digits become its exponent: some values are then huge,
/// or all are tiny if they were rounded to fewer digits.
bool has_plausible_peak(const io::ArraySource& cube) {
  Box middle = whole_box(cube.shape());
  middle[0] = Range{0, 1}.shifted(cube.shape()[0] / 2);
  double peak = 0;
  for (const double value : io::read_values<double>(cube, middle))
    peak = std::max(peak, std::abs(value));
  return peak > 1e-60 && peak < 1e60;
}

io::Source open_volumes(const std::string& name) {
  const io::Path path(name);
  if (io::lower_case(path.extension()) != ".bin")
    return io::open_array(name, {"/intens", "/truth"});
  io::require_file(path);
  if (io::is_hdf5(path)) return io::open_array(name, {"/intens"});
  const auto bytes = static_cast<Index>(file_size(path));
  const Index side = std::lround(std::cbrt(static_cast<double>(bytes) / 8));
  if (8 * side * side * side != bytes) {
    throw InputError(fmt::format(
        "{} has {} bytes, which is no cube of float64 values.\nCopy it again, or save it as HDF5.",
        name, bytes));
  }
  const auto cube = [&](bool swapped) {
    return io::open_raw(path, {side, side, side}, {io::NumberType::Kind::real, 8, swapped}, 0);
  };
  return cube(!has_plausible_peak(*cube(false)) && has_plausible_peak(*cube(true)));
}

}  // namespace

ModelGrid grid_of(Index side, bool flat, bool gaussian) {
  const auto length = static_cast<int>(side);
  const int twice_center = gaussian ? length - 1 : length / 2 * 2;
  return {length, flat ? 1 : length, static_cast<float>(twice_center) / 2, gaussian};
}

Index side_for(double reach) {
  return 2 * static_cast<Index>(std::ceil(std::min(reach, 1e15))) + 3;
}

double reach_of(ModelGrid grid) {
  return std::min<double>(grid.center, static_cast<float>(grid.side - 1) - grid.center);
}

View<const float> Volumes::mode(Index number) const {
  return view_of(values).part(Range{0, grid.voxels()}.shifted(number * grid.voxels()));
}

std::vector<float> Volumes::on(ModelGrid other) const {
  if (other.side == grid.side && other.center == grid.center) return values;
  ModelGrid own = grid;
  own.nearest = std::fmod(other.center - grid.center, 1) == 0;
  std::vector<float> moved;
  for (Index number = 0; number < modes; ++number) {
    const float* const volume = mode(number).data();
    for (int voxel = 0; voxel < other.voxels(); ++voxel)
      moved.push_back(own.read(volume, other.position(voxel)));
  }
  return moved;
}

void Volumes::drop_negatives() {
  const Index count =
      std::count_if(values.begin(), values.end(), [](float value) { return value < 0; });
  if (count == 0) return;
  for (float& value : values) value = std::max(value, 0.0F);
  io::input_log().warn(fmt::format("{} has {} negative value(s), taken as 0", name, count));
}

Volumes read_volumes(const std::string& name, bool flat, bool gaussian) {
  const io::Source array = open_volumes(name);
  Shape shape = array->shape();
  if (flat && shape.size() < 4) shape.push_back(1);
  if (shape.size() == 3) shape.insert(shape.begin(), 1);
  if (shape.size() != 4 || shape[1] != shape[2] || shape[3] != (flat ? 1 : shape[1]) ||
      shape[1] < 3 || shape[1] > ModelGrid::longest_side || shape[0] > most_modes) {
    throw InputError(
        fmt::format("{} is an array of {}.\nIt must be 1 to {} {}, with a side from 3 to {}.",
                    array->name(), io::describe(array->shape()), most_modes,
                    flat ? "squares" : "cubes", ModelGrid::longest_side));
  }
  Volumes volumes{array->name(), shape[0], grid_of(shape[1], flat, gaussian),
                  io::read_values<float>(*array, whole_box(array->shape())),
                  io::number_attribute(*array, "voxel_size").value_or(0)};
  volumes.grid.nearest = false;
  volumes.grid.center =
      static_cast<float>(io::number_attribute(*array, "center").value_or(volumes.grid.center));
  const Index faults = std::count_if(volumes.values.begin(), volumes.values.end(),
                                     [](float value) { return !std::isfinite(value); });
  if (faults > 0) {
    throw InputError(
        fmt::format("{} has {} value(s) that are NaN, or infinite in float32.\nReplace them, or "
                    "name another volume.",
                    volumes.name, faults));
  }
  return volumes;
}

io::Attributes volume_attributes(ModelGrid grid, double voxel_size) {
  io::Attributes attributes{{"axes", "mode,x,y,z"}, {"center", std::vector<double>{grid.center}}};
  if (voxel_size > 0) {
    attributes.insert({{"voxel_size", std::vector{voxel_size}}, {"voxel_units", "1/angstrom"}});
  }
  return attributes;
}

std::vector<float> noise_start(Index voxels, double mean, std::uint64_t seed,
                               std::uint64_t stream) {
  std::vector<float> values(voxels);
  for (Index i = 0; i < voxels; ++i)
    values[i] = static_cast<float>(2 * mean * uniform(random_words(seed, stream, i).a));
  return values;
}

}  // namespace ff::emc
