// Gridding with the grid in registers; segments.cuh says how the samples are divided.
//
// A team of threads walks along one segment and keeps those planes of the window in registers. A
// thread holds one row of 8 cells along the fast axis, in each plane, for one coil. So a team has
// 8 x coil_batch threads, or coil_batch in 2-D, where the window has one row. A cell moves between
// registers and memory once per segment, and not once per sample.
#include "kernels/mri/nufft/gridding.hpp"

#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/gpu/loads.cuh"
#include "kernels/mri/nufft/segments.cuh"

namespace ff::nufft {
namespace {

constexpr int most_team_threads = window * largest_coil_batch;

/// A footprint's weights in shared memory. Along the slow axis they start at its first plane. Along
/// the other two they span the whole window, with zeros outside the footprint, so that registers
/// are indexed by constants.
struct alignas(16) Staged {
  float weights[3][window];  ///< slow, fast, middle
  int plane;
  unsigned sample;
};

struct Walk : Segments {
  int team = 0;   ///< threads per team: the window's rows x coil_batch
  int teams = 0;  ///< per block, so that they fill their warps
  int chunk = 0;  ///< footprints that a team stages at a time: a power of two

  [[nodiscard]] FF_HD int slots() const { return teams * chunk; }

  /// Splits a task's number into (coil or axis, footprint within the chunk).
  [[nodiscard]] __device__ int2 split(int task) const {
    return {task >> (__ffs(chunk) - 1), task & (chunk - 1)};
  }
};

/// A thread's part in the walk.
class Walker {
 public:
  __device__ explicit Walker(const Walk& walk)
      : walk_(walk),
        team_(static_cast<int>(threadIdx.x) / walk.team),
        member_(static_cast<int>(threadIdx.x) % walk.team) {
    const int number = static_cast<int>(blockIdx.x) * walk.teams + team_;
    segment_ = number < walk.segment_count ? walk.segments[number] : Segment{};
    row_offset_ =
        (segment_.middle + row()) % walk.cells.middle * walk.cells.fast * walk.coil_batch +
        coil_in_batch();
  }

  [[nodiscard]] __device__ const Segment& segment() const { return segment_; }
  [[nodiscard]] __device__ int member() const { return member_; }
  [[nodiscard]] __device__ int row() const { return member_ / walk_.coil_batch; }
  [[nodiscard]] __device__ int coil_in_batch() const { return member_ % walk_.coil_batch; }

  /// The slot in shared memory of a footprint of this team's chunk. The teams' slots are
  /// interleaved, which avoids bank conflicts between teams in one warp.
  [[nodiscard]] __device__ int slot(int number) const { return number * walk_.teams + team_; }

  /// The offset in the grid of this thread's row and coil. The plane wraps round the grid's end.
  [[nodiscard]] __device__ Index row_offset(int plane) const {
    if (plane >= walk_.cells.slow) plane -= walk_.cells.slow;
    return Index{plane} * (walk_.cells.middle * walk_.cells.fast * walk_.coil_batch) + row_offset_;
  }

  [[nodiscard]] __device__ int cell_offset(int x) const {
    const int cell = segment_.fast + x;
    return (cell < walk_.cells.fast ? cell : cell - walk_.cells.fast) * walk_.coil_batch;
  }

  /// The team evaluates the kernel for `count` footprints, a thread per axis and footprint.
  template <int Width>
  __device__ void stage(int first, int count) const {
    const int axes = walk_.cells.middle == 1 ? 2 : 3;
    for (int task = member_; task < axes * walk_.chunk; task += walk_.team) {
      const auto [axis, number] = walk_.split(task);
      if (number >= count) continue;
      const Footprint at = walk_.footprints[first + number];
      Staged& staged = shared_memory<Staged>()[slot(number)];
      const Start start = axis == 0 ? at.slow : (axis == 1 ? at.fast : at.middle);
      const int origin = axis == 0 ? start.cell() : (axis == 1 ? segment_.fast : segment_.middle);
      walk_.weigh<Width>(start, origin, staged.weights[axis]);
      if (axis != 0) continue;
      staged.plane = start.cell();
      staged.sample = at.sample;
      if (axes == 2) staged.weights[2][0] = 1;
    }
  }

 private:
  const Walk& walk_;
  int team_;
  int member_;
  Segment segment_;
  int row_offset_;
};

struct alignas(16) AxisWeights {
  float at[window];
};

__device__ AxisWeights weights_of(const Staged& staged, int axis) {
  return *reinterpret_cast<const AxisWeights*>(staged.weights[axis]);
}

/// Slides the window by one plane: cells[z] = cells[z + 1]. The last plane keeps its values.
template <int Planes>
__device__ void slide(Cx (&cells)[Planes][window]) {
#pragma unroll
  for (int z = 0; z + 1 < Planes; ++z) {
#pragma unroll
    for (int x = 0; x < window; ++x) cells[z][x] = cells[z + 1][x];
  }
}

/// Spreads samples onto the grid. A block holds one or more teams, each with a segment. For each
/// chunk of footprints, a team first puts the samples' values and weights in shared memory. Each
/// thread then adds every sample to its `Width` x 8 sums. When the walk leaves a plane behind, the
/// thread adds that plane's sums to the grid, atomically since the windows of other segments
/// overlap it.
template <int Width>
__global__ void __launch_bounds__(most_team_threads, Width <= 6 ? 3 : 2)
    spread_segments(const __grid_constant__ Walk walk, const Cx* __restrict__ samples, int coils,
                    const float* __restrict__ weights, Cx* __restrict__ grid) {
  const Walker own(walk);
  const Staged* const staged = shared_memory<Staged>();
  Cx* const values = reinterpret_cast<Cx*>(shared_memory<Staged>() + walk.slots());
  const int pitch = walk.coil_batch + 1;
  const int row = own.row();
  const int coil_in_batch = own.coil_in_batch();
  const Segment segment = own.segment();
  Cx sums[Width][window] = {};
  int plane = segment.begin < segment.end ? walk.footprints[segment.begin].slow.cell() : 0;
  const auto advance = [&](int to) {
#pragma unroll 1
    for (const int last = min(to, plane + Width); plane < last; ++plane) {
      Cx* const cells = grid + own.row_offset(plane);
#pragma unroll
      for (int x = 0; x < window; ++x) {
        const Cx sum = sums[0][x];
        if (sum.re != 0 || sum.im != 0)
          add_atomically(&cells[own.cell_offset(x)].re, float2{sum.re, sum.im});
      }
      slide(sums);
#pragma unroll
      for (Cx& sum : sums[Width - 1]) sum = {};
    }
    plane = to;
  };

  for (int first = segment.begin; __syncthreads_or(first < segment.end); first += walk.chunk) {
    const int count = min(walk.chunk, segment.end - first);
#pragma unroll 4
    for (int task = own.member(); task < walk.coil_batch * walk.chunk; task += walk.team) {
      const auto [coil, number] = walk.split(task);
      Cx value{};
      if (number < count && coil < coils) {
        const unsigned sample = walk.footprints[first + number].sample;
        value =
            (weights == nullptr ? 1 : weights[sample]) * samples[coil * walk.sample_count + sample];
      }
      values[own.slot(number) * pitch + coil] = value;
    }
    own.stage<Width>(first, count);
    __syncthreads();
    for (int number = 0, slot = own.slot(0); number < count; ++number, slot += walk.teams) {
      const Staged& at = staged[slot];
      const Cx value = at.weights[2][row] * values[slot * pitch + coil_in_batch];
      const AxisWeights slow = weights_of(at, 0);
      const AxisWeights fast = weights_of(at, 1);
      if (at.plane != plane) advance(at.plane);
#pragma unroll
      for (int z = 0; z < Width; ++z) {
        const Cx share = slow.at[z] * value;
#pragma unroll
        for (int x = 0; x < window; ++x) sums[z][x] += fast.at[x] * share;
      }
    }
  }
  advance(plane + Width);
}

/// A thread's cells of the grid: `Width` planes in use, and the next, which is loaded one step
/// early to hide its latency.
template <int Width>
class CellWindow {
 public:
  __device__ CellWindow(const Walk& walk, const Walker& own, const Cx* grid)
      : walk_(walk), own_(own), grid_(grid) {}

  [[nodiscard]] __device__ int plane() const { return plane_; }

  __device__ void move_to(int plane) {
    if (plane - plane_ >= Width) {
      plane_ = plane;
#pragma unroll
      for (int z = 0; z <= Width; ++z) load(z);
      return;
    }
#pragma unroll 1
    do {
      ++plane_;
      slide(cells_);
      own_.segment().fast + window <= walk_.cells.fast ? load_unwrapped() : load(Width);
    } while (plane_ < plane);
  }

  [[nodiscard]] __device__ Cx weighted(const AxisWeights& slow, const AxisWeights& fast) const {
    Cx sum{};
#pragma unroll
    for (int z = 0; z < Width; ++z) {
      Cx line = fast.at[0] * cells_[z][0];
#pragma unroll
      for (int x = 1; x < window; ++x) line += fast.at[x] * cells_[z][x];
      sum += slow.at[z] * line;
    }
    return sum;
  }

 private:
  __device__ __forceinline__ void load(int z) {
    const Cx* const source = grid_ + own_.row_offset(plane_ + z);
#pragma unroll
    for (int x = 0; x < window; ++x) cells_[z][x] = source[own_.cell_offset(x)];
  }

  /// Loads the last plane, for a row that does not wrap round the grid. The row's threads also
  /// prefetch the same row of a later plane to L2, a cell each.
  __device__ __forceinline__ void load_unwrapped() {
    constexpr int ahead = 3;
    const Cx* source = grid_ + own_.row_offset(plane_ + Width) + own_.cell_offset(0);
    asm("" : "+l"(source));  // or the compiler would recompute each address from its parts
#pragma unroll
    for (int x = 0; x < window; ++x) cells_[Width][x] = read_only(source + x * walk_.coil_batch);
    if (plane_ + Width + ahead >= walk_.cells.slow) return;
    const Index later = Index{ahead} * (walk_.cells.middle * walk_.cells.fast * walk_.coil_batch);
    asm volatile("prefetch.global.L2 [%0];" ::"l"(
        source + later + own_.coil_in_batch() % window * walk_.coil_batch));
  }

  const Walk& walk_;
  const Walker& own_;
  const Cx* __restrict__ grid_;
  int plane_ = -2 * Width;
  Cx cells_[Width + 1][window];
};

/// Interpolates samples from the grid. A block holds one or more teams, each with a segment. For
/// each chunk of footprints, a team first puts the weights in shared memory. Each thread then
/// writes there the weighted sum of its own cells for every sample, and slides its window as the
/// walk advances. Last, a thread per sample and coil adds up the rows' sums and stores the result.
template <int Width>
__global__ void __launch_bounds__(most_team_threads, Width <= 6 ? 3 : 2)
    interpolate_segments(const __grid_constant__ Walk walk, const Cx* __restrict__ grid,
                         SampleTarget target) {
  const Walker own(walk);
  const Staged* const staged = shared_memory<Staged>();
  Cx* const row_sums = reinterpret_cast<Cx*>(shared_memory<Staged>() + walk.slots());
  const int pitch = walk.team + 1;
  const int row = own.row();
  const Segment segment = own.segment();
  CellWindow<Width> cells(walk, own, grid);

  for (int first = segment.begin; __syncthreads_or(first < segment.end); first += walk.chunk) {
    const int count = min(walk.chunk, segment.end - first);
    own.stage<Width>(first, count);
    __syncthreads();
    const Staged* at = staged + own.slot(0);
    Cx* sum = row_sums + own.slot(0) * pitch + own.member();
    int plane = at->plane;
#pragma unroll 1
    for (int left = count; left > 0; --left, sum += walk.teams * pitch) {
      const AxisWeights slow = weights_of(*at, 0);
      const AxisWeights fast = weights_of(*at, 1);
      const float row_weight = at->weights[2][row];
      if (plane != cells.plane()) cells.move_to(plane);
      if (left > 1) at += walk.teams;
      plane = at->plane;
      *sum = row_weight * cells.weighted(slow, fast);
    }
    __syncthreads();
#pragma unroll 4
    for (int task = own.member(); task < target.coils * walk.chunk; task += walk.team) {
      const auto [coil, number] = walk.split(task);
      if (number >= count) continue;
      const Cx* const rows = row_sums + own.slot(number) * pitch + coil;
      Cx total = rows[0];
      if (walk.team > walk.coil_batch) {
#pragma unroll
        for (int other = 1; other < window; ++other) total += rows[other * walk.coil_batch];
      }
      target.put(coil, staged[own.slot(number)].sample, total);
    }
  }
}

class CudaGridding final : public Gridding {
 public:
  CudaGridding(const Grid& grid, const View<const KPoint>& trajectory, int coil_batch) {
    const Grouping grouping{grid.cells(), column_side(grid)};
    SortedFootprints sorted = sort_footprints(grid, trajectory, grouping.bin);
    footprints_ = std::move(sorted.footprints);
    const int team = (grid.dimensions() == 3 ? window : 1) * coil_batch;

    // Radial samples crowd into a few columns, so columns are cut into segments that are short
    // enough to make two waves of threads. Each segment must first load its whole window, so a
    // small scan gets one wave of longer segments instead.
    const Index resident_threads = Index{gpu_attribute(cudaDevAttrMultiProcessorCount)} * 384;
    const Index even_share = trajectory.size() * team / resident_threads;
    const Index longest =
        std::clamp<Index>(even_share / 2, std::clamp<Index>(2 * even_share, 16, 32), 512);
    std::vector<Segment> segments;
    for (int column = 0; column < grouping.groups(); ++column) {
      const Range all{sorted.group_starts[column], sorted.group_starts[column + 1]};
      if (all.empty()) continue;
      for (const Range part :
           split_range(all, ceil_div(all.size(), ceil_div(all.size(), longest)))) {
        segments.push_back({static_cast<int>(part.begin), static_cast<int>(part.end),
                            grouping.first_middle(column), grouping.first_fast(column)});
      }
    }
    segments_ = upload(segments, Device::cuda);
    walk_ = {{segments_.data(), static_cast<int>(segments.size()), footprints_.data(),
              trajectory.size(), grid.cells(), grid.kernel()}};
  }

  void interpolate(const View<const Complex>& grid, const View<const float>& weights,
                   const View<Complex>& samples) const override {
    if (walk_.segment_count == 0) return;
    const Walk walk = walk_for(samples.extent(0));
    const SampleTarget target{weights.data(), cx(samples), walk.sample_count,
                              static_cast<int>(samples.extent(0))};
    if (suits_products(walk)) return interpolate_by_products(walk, cx(grid), target);
    with_width(walk.kernel.width, [&](auto width) {
      launch(interpolate_segments<decltype(width)::value>, launch_size(walk, walk.team + 1), walk,
             cx(grid), target);
    });
  }

  void spread(const View<const Complex>& samples, const View<const float>& weights,
              const View<Complex>& grid) const override {
    const Walk walk = walk_for(samples.extent(0));
    zero_bytes(grid.data(), Device::cuda, walk.cells.count() * walk.coil_batch * Index{sizeof(Cx)});
    if (walk.segment_count == 0) return;
    with_width(walk.kernel.width, [&](auto width) {
      launch(spread_segments<decltype(width)::value>, launch_size(walk, walk.coil_batch + 1), walk,
             cx(samples), static_cast<int>(samples.extent(0)), weights.data(), cx(grid));
    });
  }

 private:
  [[nodiscard]] Walk walk_for(Index coils) const {
    Walk walk = walk_;
    walk.coil_batch = padded_coil_batch(Device::cuda, coils);
    walk.team = (walk.cells.middle > 1 ? window : 1) * walk.coil_batch;
    walk.teams = walk.team % warp_size == 0
                     ? 1
                     : (walk.team < warp_size ? warp_size : most_team_threads) / walk.team;
    walk.chunk = std::min(warp_size, static_cast<int>(std::bit_ceil(2U * walk.team)));
    return walk;
  }

  [[nodiscard]] static Launch launch_size(const Walk& walk, int values_per_slot) {
    return {static_cast<unsigned>(ceil_div(walk.segment_count, walk.teams)), walk.team * walk.teams,
            static_cast<int>(walk.slots() * (sizeof(Staged) + values_per_slot * sizeof(Cx)))};
  }

  Array<Footprint> footprints_;
  Array<Segment> segments_;
  Walk walk_{};
};

}  // namespace

std::unique_ptr<Gridding> plan_gridding(Cuda, const Grid& grid,
                                        const View<const KPoint>& trajectory, int coil_batch) {
  return std::make_unique<CudaGridding>(grid, trajectory, coil_batch);
}

}  // namespace ff::nufft
