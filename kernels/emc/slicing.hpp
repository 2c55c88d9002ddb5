// A model's slices as a plain linear map, and its transpose.
#pragma once

#include "kernels/core/shared_sum.hpp"
#include "kernels/emc/model_grid.hpp"

namespace ff::emc {

/// slices[rotation, pixel] = the model, interpolated at the rotated point.
struct Slicing {
  ModelGrid grid;
  View<const RotationMatrix> rotations;
  View<const Point> points;

  void take(const View<const float>& model, const View<float>& slices) const;
  void spread(const View<const float>& slices, const View<float>& model) const;
};

namespace loops {

/// A team takes one rotation.
template <bool Transposed>
struct SliceRow {
  ModelGrid grid;
  const RotationMatrix* rotations;
  const Point* points;
  Index count;
  const float* from;
  float* to;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const RotationMatrix rotation = rotations[row];
    for (Index pixel = team.member(); pixel < count; pixel += Team::size) {
      const Point point = rotation(points[pixel]);
      if constexpr (Transposed) {
        const float value = from[row * count + pixel];
        grid.around(point,
                    [&](int voxel, float weight) { add_shared(to + voxel, weight * value); });
      } else {
        to[row * count + pixel] = grid.read(from, point);
      }
    }
  }
};

}  // namespace loops
}  // namespace ff::emc
