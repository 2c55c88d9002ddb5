#include "kernels/emc/slicing.hpp"

#include "kernels/core/rows.hpp"

namespace ff::emc {

void Slicing::take(const View<const float>& model, const View<float>& slices) const {
  ensure(model.size() == grid.voxels() && slices.size() == rotations.size() * points.size(),
         "slices must suit their model");
  for_each_row(model.device(), rotations.size(),
               loops::SliceRow<false>{grid, rotations.data(), points.data(), points.size(),
                                      model.data(), slices.data()});
}

void Slicing::spread(const View<const float>& slices, const View<float>& model) const {
  ensure(model.size() == grid.voxels() && slices.size() == rotations.size() * points.size(),
         "slices must suit their model");
  zero_bytes(model.data(), model.device(), model.bytes());
  for_each_row(model.device(), rotations.size(),
               loops::SliceRow<true>{grid, rotations.data(), points.data(), points.size(),
                                     slices.data(), model.data()});
}

}  // namespace ff::emc
