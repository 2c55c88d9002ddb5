// The kinds of tile that sum_runs takes. Each says which run a thread has, where that lies in
// each layer, and where its sums go.
#pragma once

#include "kernels/core/gpu/atomic_add.cuh"
#include "kernels/tomo/ray/run_sampling.cuh"

namespace ff::tomo::upright {

/// A block works out the windows of this many layers at once.
constexpr int window_batch = 128;

__device__ inline int filled_up(int samples) {
  return min(run_length, (samples + run_segment - 1) / run_segment * run_segment);
}

struct RayTilePass : CastPass {
  float* projections;
  int tile_views;
};

/// Forward projection. A block takes 64 columns x 64 rows in each of 8 views that look in nearly
/// one direction, or more columns in fewer. A thread takes the 64 rows of one column of one view.
/// Spare threads, beyond the last column or view, repeat another's run and write nothing.
template <bool Tilted>
class RayTile {
 public:
  using Pass = RayTilePass;
  using Pitches = RayPitches;
  using Sampler = std::conditional_t<Tilted, TiltedSampler<false>, UprightSampler>;
  static constexpr bool fades = false;
  using Table = RayColumn[2 * most_cast_views];

  __device__ RayTile(const Pass& pass, Table& edges) : pass_(pass), edges_(edges) {
    const int columns = tile_runs / pass.tile_views;
    const int tiles = (pass.columns + columns - 1) / columns;
    const int* const group = pass.numbers + blockIdx.x / tiles * pass.tile_views;
    // Every fourth warp has the same scheduler. Each gets some of either edge, where rays may miss.
    const auto thread = static_cast<int>(threadIdx.x % 128 / warp_size * 128 +
                                         threadIdx.x / 128 * warp_size + threadIdx.x % warp_size);
    const int place = thread / columns;
    const int within = thread % columns;
    number_ = group[place];
    column_ = static_cast<int>(blockIdx.x) % tiles * columns + within;
    rays_ = {pass, pass.views[group[number_ < 0 ? 0 : place]], min(column_, pass.columns - 1),
             first_row()};
    if (within % (columns - 1) == 0) edges[2 * place + within % 2] = rays_;
  }

  [[nodiscard]] __device__ int samples() const { return filled_up(pass_.rows - first_row()); }
  [[nodiscard]] __device__ bool spare() const { return number_ < 0 || column_ >= pass_.columns; }

  [[nodiscard]] __device__ Window prepare(int layer) const {
    return window_of(edges_, 2 * pass_.tile_views, layer, samples(), Tilted);
  }

  [[nodiscard]] __device__ Run run(int layer, const Window& window) const {
    return rays_.run(layer, window.a, window.b);
  }

  __device__ void write(int k, float sum) const {
    const int row = first_row() + k;
    if (row >= pass_.rows) return;
    add_alone(&pass_.projections[(Index{number_} * pass_.rows + row) * pass_.columns + column_],
              crossing_of(pass_, pass_.views[number_], column_, row).length * sum);
  }

 private:
  /// The outer rows have the largest windows, and may take longest, so their blocks start first.
  [[nodiscard]] __device__ static int first_row() {
    const unsigned band = blockIdx.y % 2 == 0 ? blockIdx.y / 2 : gridDim.y - 1 - blockIdx.y / 2;
    return static_cast<int>(band) * run_length;
  }

  const Pass& pass_;
  const Table& edges_;
  RayColumn rays_;
  int number_;
  int column_;
};

/// Back-projection. A block takes 32 x 16 x 64 voxels (x, y, z). A thread takes the 64 slices of
/// one column of voxels, and a warp 8 x 4 columns.
class VoxelColumns {
 public:
  struct Pass : GatherPass {
    float per_weight;
  };
  using Pitches = VoxelPitches;

  __device__ explicit VoxelColumns(const Pass& pass)
      : pass_(pass), x_(within(0, own(0))), y_(within(1, own(1))) {}

  [[nodiscard]] __device__ int samples() const { return filled_up(pass_.size[2] - first(2)); }

  [[nodiscard]] __device__ bool spare() const {
    return first(0) + own(0) >= pass_.size[0] || first(1) + own(1) >= pass_.size[1];
  }

  __device__ void write(int k, float sum) const {
    if (first(2) + k >= pass_.size[2]) return;
    const Index line = Index{first(2) + k} * pass_.size[1] + first(1) + own(1);
    add_alone(&pass_.slices[line * pass_.size[0] + first(0) + own(0)],
              pass_.gain * staged_unit(pass_.peak) * sum);
  }

 protected:
  struct Corner {
    double place[3];
  };

  [[nodiscard]] __device__ Corner corner() const {
    return {{first(0) + double{pass_.voxel_offset[0]}, first(1) + double{pass_.voxel_offset[1]},
             first(2) + pass_.first_slice + double{pass_.voxel_offset[2]}}};
  }

  [[nodiscard]] __device__ float last_x() const { return within(0, gather_width - 1); }
  [[nodiscard]] __device__ float last_y() const { return within(1, gather_height - 1); }

  const Pass& pass_;
  float x_;
  float y_;

 private:
  [[nodiscard]] __device__ static int first(int axis) {
    if (axis == 2) return static_cast<int>(blockIdx.z) * run_length;
    return static_cast<int>(axis == 0 ? blockIdx.x * gather_width : blockIdx.y * gather_height);
  }

  [[nodiscard]] __device__ static int own(int axis) {
    const auto thread = static_cast<int>(threadIdx.x);
    return axis == 0 ? thread / warp_size % 4 * 8 + thread % 8 : thread / 128 * 4 + thread / 8 % 4;
  }

  /// Clamps a position in the tile to the volume.
  [[nodiscard]] __device__ float within(int axis, int place) const {
    return static_cast<float>(min(place, pass_.size[axis] - 1 - first(axis)));
  }
};

/// Voxel-driven: a column of voxels has one run in each view.
template <bool Tilted>
class VoxelTile : public VoxelColumns {
 public:
  using Sampler = std::conditional_t<Tilted, TiltedSampler<true>, UprightSampler>;
  static constexpr bool fades = true;
  using Table = VoxelDriven[window_batch];

  __device__ VoxelTile(const Pass& pass, Table& views) : VoxelColumns(pass), views_(views) {}

  [[nodiscard]] __device__ Window prepare(int layer) const {
    VoxelDriven view(pass_, pass_.block.first[2] + layer, corner().place);
    view.weight *= pass_.per_weight;
    views_[layer % window_batch] = view;
    return window_of(view.landing, last_x(), last_y(), samples());
  }

  [[nodiscard]] __device__ Run run(int layer, const Window& window) const {
    const VoxelDriven& view = views_[layer % window_batch];
    Run run = run_of(view.landing, x_, y_);
    run.weight *= view.weight;
    run.a += view.landing.whole[0] - static_cast<float>(window.a);
    run.b += view.landing.whole[1] - static_cast<float>(window.b);
    return run;
  }

 private:
  Table& views_;
};

/// The transpose: it has a run for each detector column whose rays pass it. See Passing.
template <bool Tilted>
class TransposedTile : public VoxelColumns {
 public:
  using Table = Passing[window_batch];

  __device__ TransposedTile(const Pass& pass, Table& views) : VoxelColumns(pass), views_(views) {}

  [[nodiscard]] __device__ Window prepare(int layer) const {
    Passing view(pass_, pass_.block.first[2] + layer, corner().place);
    const Window window = view.fit(last_x(), last_y(), samples(), Tilted);
    views_[layer % window_batch] = view;
    return window;
  }

  /// Calls visit(a Passage, the tents' reach) equally often in all lanes of a warp. A lane that has
  /// no more gets one that is too far away to count, within the window. They hold from the sample
  /// `first` on, for a segment if the detector is tilted, and otherwise for the whole run.
  template <class Visit>
  __device__ void for_each_passage(int layer, const Window& window, int first, Visit visit) const {
    const Passing& view = views_[layer % window_batch];
    const Landing& landing = view.landing;
    const float z = Tilted ? static_cast<float>(first) + segment_middle : 0;
    const float column = landing.column.at(x_, y_, z);
    const float row = landing.row.at(x_, y_, z);
    const float depth = landing.depth.at(x_, y_, z);
    const float before = __fdividef(column - view.column, depth - view.depth);
    const float after = __fdividef(column + view.column, depth + view.depth);
    // The rays of a segment's tents lie up to a voxel beyond its ends.
    const float drift =
        Tilted ? (segment_middle + 1.01F) *
                     fabsf(__fdividef(landing.column.z - before * landing.depth.z, depth))
               : 0;
    const float last = fminf(fmaxf(before, after) + drift,
                             static_cast<float>(pass_.block.size[0] - 1) - landing.whole[0]);
    // NOLINTBEGIN(bugprone-float-loop-counter): it counts in whole numbers, which are exact
    for (float a = fmaxf(ceilf(fminf(before, after) - drift), -landing.whole[0]);
         __any_sync(~0U, a <= last) != 0; ++a) {
      // NOLINTEND(bugprone-float-loop-counter)
      const bool passes = a <= last;
      const float t = passes ? __fdividef(a * depth - column, view.column - a * view.depth) : 0;
      const float magnification = __fdividef(1, depth + t * view.depth);
      Passage passage{passes ? a : floorf(before), (row + t * view.row) * magnification,
                      landing.row.z * magnification, passes ? t : 2, 0};
      if constexpr (Tilted) {
        passage.slant = passes ? view.slant_at(a) : 0;
        const float bend = (landing.depth.z + passage.slant * view.depth) * magnification;
        passage.per_b += passage.slant * view.row * magnification - passage.b * bend;
        passage.b -= (segment_middle + segment_variance * bend) * passage.per_b;
        passage.beside -= segment_middle * passage.slant;
      }
      passage.a += landing.whole[0] - static_cast<float>(window.a);
      passage.b += landing.whole[1] - static_cast<float>(window.b);
      visit(passage, view.reach);
    }
  }

 private:
  Table& views_;
};

}  // namespace ff::tomo::upright
