// The sums from which optical flow finds a displacement at each node of a coarse grid.
#pragma once

#include "kernels/core/array.hpp"

namespace ff::tomo {

/// With g the gradient of a volume [z, y, x] in central differences, `means` [component, z, y, x]
/// gets the mean of error x g over each node's voxels, or with no `error` that of g^2. The
/// components are x, y and z, and the nodes divide the volume evenly.
void mean_flow_terms(const View<const float>& volume, const View<const float>& error,
                     const View<float>& means);

namespace loops {

struct MeanFlowTerm {
  const float* volume;
  const float* error;
  Index sides[3];  ///< z, y, x
  Index nodes[3];
  float* means;
  FF_HD void operator()(Index i) const {
    Index first[3];
    Index end[3];
    Index rest = i;
    for (int axis = 2; axis >= 0; rest /= nodes[axis--]) {
      first[axis] = rest % nodes[axis] * sides[axis] / nodes[axis];
      end[axis] = (rest % nodes[axis] + 1) * sides[axis] / nodes[axis];
    }
    const Index strides[3] = {sides[1] * sides[2], sides[2], 1};
    const Index along = 2 - rest;
    float sum = 0;
    Index count = 0;
    Index at[3];
    for (at[0] = first[0]; at[0] < end[0]; ++at[0]) {
      for (at[1] = first[1]; at[1] < end[1]; ++at[1]) {
        for (at[2] = first[2]; at[2] < end[2]; ++at[2], ++count) {
          const Index voxel = at[0] * strides[0] + at[1] * strides[1] + at[2];
          const float slope = (volume[voxel + (at[along] + 1 < sides[along] ? strides[along] : 0)] -
                               volume[voxel - (at[along] > 0 ? strides[along] : 0)]) /
                              2;
          sum += slope * (error == nullptr ? slope : error[voxel]);
        }
      }
    }
    means[i] = sum / static_cast<float>(count);
  }
};

}  // namespace loops
}  // namespace ff::tomo
