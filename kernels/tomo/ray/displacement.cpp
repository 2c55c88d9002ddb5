#include "kernels/tomo/ray/displacement.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {

Field::Field(const View<const Shift>& values, const Shape& volume) {
  if (!values.given()) return;
  nodes = values.data();
  keys = static_cast<int>(values.extent(0));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    counts[axis] = static_cast<int>(values.extent(3 - axis));
    nodes_per_voxel[axis] = static_cast<float>(counts[axis]) / static_cast<float>(volume[2 - axis]);
  }
}

Index invert_field(const Field& field, const Shape& volume, const View<Shift>& inverse) {
  return static_cast<Index>(sum_over(inverse.device(), inverse.size(),
                                     loops::InvertNode{field, {inverse, volume}, inverse.data()}));
}

}  // namespace ff::tomo
