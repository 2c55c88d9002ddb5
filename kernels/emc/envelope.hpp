// The intensity's steep fall with |q|, which interpolation would smear outwards. A model that is
// divided by it is nearly even, and a pixel's correction takes it back in.
#pragma once

#include "kernels/emc/compress.hpp"

namespace ff::emc {

/// Logarithms at |q| = 0, 1, 2, ... voxels, between which it is linear. It stays at the last.
struct Envelope {
  const float* logarithms;
  int count;

  [[nodiscard]] FF_HD float at(Point q) const {
    const float radius = sqrtf(squared_length(q));
    if (radius >= static_cast<float>(count - 1)) return expf(logarithms[count - 1]);
    const int lower = static_cast<int>(radius);
    return expf(logarithms[lower] +
                (radius - static_cast<float>(lower)) * (logarithms[lower + 1] - logarithms[lower]));
  }
};

/// even = model / envelope.
void remove_envelope(ModelGrid grid, Envelope envelope, const View<const float>& model,
                     const View<float>& even);

/// Divides the weights, so that A / B has the envelope again.
void restore_envelope(ModelGrid grid, Envelope envelope, const View<Merged>& sums);

namespace loops {

/// Of every `stride` floats, it divides the last.
struct DivideByEnvelope {
  ModelGrid grid;
  Envelope envelope;
  Index stride;
  const float* from;
  float* to;

  FF_HD void operator()(Index voxel) const {
    const Index i = (voxel + 1) * stride - 1;
    to[i] = from[i] / envelope.at(grid.position(static_cast<int>(voxel % grid.voxels())));
  }
};

}  // namespace loops
}  // namespace ff::emc
