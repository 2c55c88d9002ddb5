// A GPU's samples are sorted into columns that run along the grid's slow axis (see Grouping), and
// long columns are cut into segments. A column is 9 - width cells across, so its samples touch a
// window of only 8 x 8 cells in each plane, and each sample touches `width` planes.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/core/gpu/atomic_add.cuh"
#include "kernels/mri/nufft/footprints.hpp"

namespace ff::nufft {

constexpr int window = widest_kernel;

/// Consecutive footprints of one column, and the column's first cells.
struct alignas(16) Segment {
  int begin;
  int end;
  int middle;
  int fast;
};

struct Segments {
  const Segment* segments;
  int segment_count;
  const Footprint* footprints;
  Index sample_count;
  Sides cells;
  KaiserBessel kernel;
  int coil_batch = 0;

  /// Fills a window's weights along one axis, with zeros outside the footprint.
  template <int Width>
  __device__ void weigh(Start start, int origin, float* weights) const {
    reinterpret_cast<float4*>(weights)[0] = {};
    reinterpret_cast<float4*>(weights)[1] = {};
#pragma unroll
    for (int tap = 0; tap < Width; ++tap) {
      weights[start.cell() - origin + tap] =
          kernel.at<Width>(start.distance() + static_cast<float>(tap));
    }
  }
};

/// Where interpolation puts its results; see Gridding::interpolate.
struct SampleTarget {
  const float* weights;
  Cx* samples;
  Index sample_count;
  int coils;

  __device__ void put(int coil, unsigned sample, Cx value) const {
    Cx& result = samples[coil * sample_count + sample];
    if (weights == nullptr) {
      result = value;
    } else {  // no other thread adds here, but an atomic add does not wait for a load
      add_atomically(&result.re, float2{weights[sample] * value.re, weights[sample] * value.im});
    }
  }
};

/// Whether interpolate_by_products takes this grid on this GPU, and is the faster way there.
bool suits_products(const Segments& all);

void interpolate_by_products(const Segments& all, const Cx* grid, const SampleTarget& target);

}  // namespace ff::nufft
