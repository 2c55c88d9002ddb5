// EMC's compress step: from each hypothesis's weighted sum of frames back to the model.
#pragma once

#include "kernels/emc/softmax.hpp"

#ifdef __CUDACC__
#include "kernels/core/gpu/atomic_add.cuh"
#endif

namespace ff::emc {

/// A voxel's numerator A (`value`) and denominator B (`weight`). A / B is its new intensity.
struct alignas(8) Merged {
  float value;
  float weight;
};

/// What a pixel of a slice adds to A and to B. With probabilities P and frames K, the sums over the
/// frames are N = sum P K and T = sum P scale (see Evidence). c is the pixel's correction.
enum class Pooling : std::uint8_t {
  equal,             ///< N / (c T) and 1: all slices count equally
  evidence,          ///< N and c T: a slice counts by its evidence
  weighted_evidence  ///< the same, times the hypothesis's weight
};

struct Compression {
  Pooling pooling;
  View<const Pixel> pixels;
  View<const int> shell_order;  ///< of the pixels, from shell_order_of
  View<const Hypothesis> hypotheses;
  View<const RotationMatrix>
      symmetry;  ///< the symmetry group, identity first. A slice is merged once for each element
  View<const float> sums;         ///< N [hypothesis, pixel]
  View<const Evidence> evidence;  ///< [hypothesis], of all frames
  const float* gains = nullptr;   ///< multiply each T, unless null
  float share = 1;  ///< of B that is added, where several ranks each merge a part of N
};

/// The pixels' numbers, sorted into shells of |q|. Under any rotation a shell of pixels stays in
/// one shell of the model, which is small enough for a GPU's cache.
std::vector<int> shell_order_of(const std::vector<Pixel>& pixels);

/// Accumulates A and B for all modes. Spare copies of them make that faster. On the CPU each thread
/// has its own. On a GPU four are interleaved, so that the eight corners of a trilinear cell are 64
/// contiguous bytes: see FoldCorners.
class Merger {
 public:
  /// How many spare copies are worth having. A Merger also works with 0.
  static Index spares_for(Device device, ModelGrid grid, Index modes);

  Merger(Device device, ModelGrid grid, Index modes, Index spares);

  void clear() const;
  void add(const Compression& compression) const;

  /// Adds the spare copies to the sums.
  void fold() const;

  [[nodiscard]] View<Merged> sums() const { return sums_; }

 private:
  ModelGrid grid_;
  Array<Merged> sums_;
  Array<Merged> spares_;  ///< [copy, voxel], or on a GPU [voxel, corner]
};

/// model = A / B, or 0 where B is 0. With `friedel`, q and -q pool their sums.
/// Returns the sum of the model.
double divide(ModelGrid grid, bool friedel, const View<const Merged>& merged,
              const View<float>& model);

/// model = alpha model + (1 - alpha) gain next. Returns the squared norm of gain next - model.
double advance(const View<const float>& next, float gain, float alpha, const View<float>& model);

namespace loops {

/// A team (a block, on a GPU) takes one hypothesis. A thread rotates a pixel into the model and
/// adds it to the voxels around it, atomically on a GPU. With spare copies, a GPU runs add_to_cells
/// instead.
struct Compress {
  ModelGrid grid;
  Pooling pooling;
  const Pixel* pixels;
  int pixel_count;
  const Hypothesis* hypotheses;
  const RotationMatrix* symmetry;
  int order;
  const float* sums;
  Index sums_stride;
  const Evidence* evidence;
  const float* gains;
  float weight_share;
  Merged* merged;

  /// T, or 0 for a hypothesis that has too little evidence to be merged.
  [[nodiscard]] FF_KERNEL float total_of(Index row) const {
    constexpr double least_pooled_evidence = 1e-10;
    const Evidence own = evidence[row];
    const bool equal = pooling == Pooling::equal;
    if (own.kept <= (equal ? 0 : least_pooled_evidence)) return 0;
    const auto total = static_cast<float>(equal ? own.kept + own.dropped : own.kept);
    return gains == nullptr ? total : gains[row] * total;
  }

  /// What a pixel adds to A and B, from its N (`sum`) and c T (`exposure`).
  [[nodiscard]] FF_KERNEL Merged term(const Hypothesis& hypothesis, float sum,
                                      float exposure) const {
    if (pooling == Pooling::equal) return {sum / exposure, weight_share};
    const float gain = pooling == Pooling::weighted_evidence ? hypothesis.weight : 1;
    return {gain * sum, gain * weight_share * exposure};
  }

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const float total = total_of(row);
    if (total == 0) return;
    const Hypothesis hypothesis = hypotheses[row];
    Merged* const volume = merged + hypothesis.mode * grid.voxels();
    for (int image = 0; image < (hypothesis.rotates ? order : 1); ++image) {
      const RotationMatrix mirror = symmetry[image];
      for (int i = team.member(); i < pixel_count; i += Team::size) {
        const Pixel pixel = pixels[i];
        const Merged own = term(hypothesis, sums[row * sums_stride + i], pixel.correction * total);
        const Point point = hypothesis.rotation(pixel.position);
        grid.around(image == 0 ? point : mirror(point), [&](int voxel, float share) {
          add(volume[voxel], share * own.value, share * own.weight);
        });
      }
    }
  }

  FF_KERNEL static void add(Merged& voxel, float value, float weight) {
#ifdef __CUDACC__
    add_atomically(&voxel.value, float2{value, weight});
#else
    voxel.value += value;
    voxel.weight += weight;
#endif
  }
};

/// Turns a GPU's spare copies [voxel, corner] into A and B. Corner 2 i + j of voxel (x, y, z) holds
/// a partial sum for voxel (x + i, y + j, z). Since z is the fastest axis, the corners of two
/// consecutive voxels make one trilinear cell.
struct FoldCorners {
  static constexpr int corners = 4;

  ModelGrid grid;
  const Merged* cells;
  Merged* sums;

  FF_HD void operator()(Index voxel) const {
    Merged sum{};
    for (int corner = 0; corner < corners; ++corner) {
      // Voxels on the grid's far faces in x and y have only zeros in their corners, so it does no
      // harm if this step back wraps round an edge.
      const Index cell = voxel - (Index{corner / 2} * grid.side + corner % 2) * grid.depth;
      if (cell < 0) continue;
      sum.value += cells[cell * corners + corner].value;
      sum.weight += cells[cell * corners + corner].weight;
    }
    sums[voxel] = sum;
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

/// Adds to cells [voxel, corner], with linear interpolation in three dimensions.
void compress_to_cells(Cuda, const loops::Compress& all, const int* shell_order, Index hypotheses);

}  // namespace ff::emc
