#include "src/emc/data/volumes.hpp"

#include <fmt/format.h>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/random.hpp"

namespace ff::emc {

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
  warn_once(fmt::format("{} has {} negative value(s), taken as 0", name, count));
}

Volumes volumes_of(const Source& array, bool flat, bool gaussian, bool with_gaps) {
  Shape shape = array->shape();
  if (flat && shape.size() < 4) shape.push_back(1);
  if (shape.size() == 3) shape.insert(shape.begin(), 1);
  if (shape.size() != 4 || shape[1] != shape[2] || shape[3] != (flat ? 1 : shape[1]) ||
      shape[1] < 3 || shape[1] > ModelGrid::longest_side || shape[0] > most_modes) {
    throw InputError(
        fmt::format("{} is an array of {}.\nIt must be 1 to {} {}, with a side from 3 to {}.",
                    array->name(), describe_shape(array->shape()), most_modes,
                    flat ? "squares" : "cubes", ModelGrid::longest_side));
  }
  Volumes volumes{array->name(), shape[0], grid_of(shape[1], flat, gaussian),
                  read_values<float>(*array, whole_box(array->shape()))};
  volumes.grid.nearest = false;
  const Index faults = std::count_if(volumes.values.begin(), volumes.values.end(),
                                     [](float value) { return !std::isfinite(value); });
  if (faults > 0 && !with_gaps) {
    throw InputError(
        fmt::format("{} has {} value(s) that are NaN, or infinite in float32.\nReplace them, or "
                    "name another volume.",
                    volumes.name, faults));
  }
  return volumes;
}

std::vector<float> noise_start(Index voxels, double mean, std::uint64_t seed,
                               std::uint64_t stream) {
  std::vector<float> values(voxels);
  for_each(Cpu{}, voxels, [&](Index i) {
    values[i] = static_cast<float>(2 * mean * uniform(random_words(seed, stream, i).a));
  });
  return values;
}

}  // namespace ff::emc
