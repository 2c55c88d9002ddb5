// From each state's sum of frames back to the model.
#pragma once

#include "kernels/emc/softmax.hpp"

namespace ff::emc {

/// A voxel's sums A and B. Their ratio is its new value.
struct alignas(8) Merged {
  float value;
  float weight;
};

/// With N = sum P K and T = sum P scale, what a pixel of a slice adds to A and B.
enum class Pooling : std::uint8_t {
  equal,             ///< N / (c T) and 1
  evidence,          ///< N and c T
  weighted_evidence  ///< the same, times the state's weight
};

struct Compression {
  ModelGrid grid;
  Pooling pooling;
  View<const Pixel> pixels;
  View<const State> states;
  View<const Turn> symmetry;      ///< the identity first; a slice is merged at each of its images
  View<const float> sums;         ///< N [state, pixel]
  View<const Evidence> evidence;  ///< [group, state]
};

/// How many copies of A and B let the device's threads merge without waiting for each other.
Index merge_copies(Device device, Index voxels);

/// Adds to merged [copy, voxel of all modes].
void compress(const Compression& compression, const View<Merged>& merged);

/// Adds the other copies to the first.
void fold_copies(const View<Merged>& merged);

/// model = A / B, or 0 where B is 0. With `friedel`, q and -q pool their sums. Returns its sum.
double divide(ModelGrid grid, bool friedel, const View<const Merged>& merged,
              const View<float>& model);

/// model = alpha model + (1 - alpha) gain next. Returns the squared norm of gain next - model.
double advance(const View<const float>& next, float gain, float alpha, const View<float>& model);

namespace loops {

struct Compress {
  ModelGrid grid;
  Pooling pooling;
  const Pixel* pixels;
  int pixel_count;
  const State* states;
  const Turn* symmetry;
  int order;
  const float* sums;
  Index sums_stride;
  const Evidence* evidence;
  Index evidence_groups;
  Index evidence_stride;
  Merged* merged;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    constexpr double least_pooled_evidence = 1e-10;
    double kept = 0;
    double dropped = 0;
    for (Index group = team.member(); group < evidence_groups; group += Team::size) {
      kept += evidence[group * evidence_stride + row].kept;
      dropped += evidence[group * evidence_stride + row].dropped;
    }
    kept = team.sum(kept);
    const bool equal = pooling == Pooling::equal;
    if (kept <= (equal ? 0 : least_pooled_evidence)) return;

    const State state = states[row];
    const auto total = static_cast<float>(equal ? kept + team.sum(dropped) : kept);
    const float gain = pooling == Pooling::weighted_evidence ? state.weight : 1;
    Merged* const volume = merged + state.mode * grid.voxels();
    for (int image = 0; image < (state.rotates ? order : 1); ++image) {
      const Turn mirror = symmetry[image];
      for (int i = team.member(); i < pixel_count; i += Team::size) {
        const Pixel pixel = pixels[i];
        const float sum = sums[row * sums_stride + i];
        const float exposure = pixel.correction * total;
        const Merged term = equal ? Merged{sum / exposure, 1} : Merged{gain * sum, gain * exposure};
        const Point point = state.turn(pixel.position);
        grid.around(image == 0 ? point : mirror(point), [&](int voxel, float share) {
          add(volume[voxel], share * term.value, share * term.weight);
        });
      }
    }
  }

  FF_KERNEL static void add(Merged& voxel, float value, float weight) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    atomicAdd(reinterpret_cast<float2*>(&voxel), float2{value, weight});
#elif defined(__CUDA_ARCH__)
    atomicAdd(&voxel.value, value);
    atomicAdd(&voxel.weight, weight);
#else
    voxel.value += value;
    voxel.weight += weight;
#endif
  }
};

struct Divide {
  ModelGrid grid;
  bool friedel;
  const Merged* merged;
  float* model;

  FF_HD double operator()(Index i) const {
    Merged sums = merged[i];
    if (friedel) {
      const auto voxel = static_cast<int>(i % grid.voxels());
      const auto twice = static_cast<int>(2 * grid.center);
      const int x = twice - voxel / grid.depth / grid.side;
      const int y = twice - voxel / grid.depth % grid.side;
      const int z = grid.depth > 1 ? twice - voxel % grid.depth : 0;
      if (x < grid.side && y < grid.side && z < grid.side) {
        const Merged mate = merged[i - voxel + (Index{x} * grid.side + y) * grid.depth + z];
        sums = {sums.value + mate.value, sums.weight + mate.weight};
      }
    }
    model[i] = sums.weight > 0 ? sums.value / sums.weight : 0.0F;
    return model[i];
  }
};

struct Advance {
  const float* next;
  float gain;
  float alpha;
  float* model;

  FF_HD double operator()(Index i) const {
    const double change = gain * next[i] - model[i];
    model[i] = alpha * model[i] + (1 - alpha) * gain * next[i];
    return change * change;
  }
};

}  // namespace loops
}  // namespace ff::emc
