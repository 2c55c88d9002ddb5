// Forward projection for parallel rays, by Joseph's method. A block follows a tile of rays through
// one band of lines (see forward_tiles.hpp), in every packed plane, and adds their sums to the
// pixels. window_staging.cuh streams the lines' windows through shared memory.
#include "kernels/tomo/slice/slice_forward.cuh"

#include "kernels/core/gpu/atomic_add.cuh"
#include "kernels/tomo/slice/tensor_tile.cuh"

namespace ff::tomo {
namespace {

constexpr int warp_rays = 8;
constexpr int warp_views = 4;
constexpr int window_box = 2 * box_positions;

/// The bands of a group add to the same pixels. They do so one after the other, so that results
/// repeat exactly. Blocks take their work in the order in which they start, so none waits for one
/// that has not. The counters wrap round to 0 at the end of each launch.
struct BlockOrder {
  unsigned* started;
  unsigned* finished;  ///< for each group

  /// One thread of the block calls each.
  [[nodiscard]] __device__ unsigned take_number() const {
    return atomicInc(started, gridDim.x - 1);
  }

  __device__ void wait_for(int group, unsigned earlier) const {
    while (*static_cast<volatile unsigned*>(finished + group) < earlier) continue;
    __threadfence();
  }

  __device__ void finish(int group, unsigned all) const {
    __threadfence();
    atomicInc(finished + group, all - 1);
  }
};

struct ForwardPass {
  BoxSource boxes[2];  ///< of lines along x, and along y
  int memory;          ///< for windows
  PackedPlanes slices;
  const ForwardGroup* groups;
  const ForwardTile* tiles;
  int tile_count;
  int bands;
  BlockOrder order;
  float* first_row;
  Index view_stride;
  int columns;
};

/// A block's work, in shared memory. Its lines count from the band's first, and its rays from the
/// tile's first in each view.
class BlockWork {
 public:
  struct Window {
    int first;
    int last;
  };

  /// All threads call it. A thread for each view, and then one for each line, works out its part.
  __device__ void take(const ForwardPass& pass) {
    const auto thread = static_cast<int>(threadIdx.x);
    if (thread < warp_size) {
      const auto number =
          static_cast<int>(__shfl_sync(~0U, thread == 0 ? pass.order.take_number() : 0, 0));
      if (thread < group_views) take_view(pass, number, thread);
    }
    const bool has_rays =
        __syncthreads_or(thread < group_views && rays_[thread].begin < rays_[thread].end) != 0;
    if (has_rays && thread < band_lines_) take_line(pass, thread);
    __syncthreads();
  }

  [[nodiscard]] __device__ const ForwardView& view(int place) const { return views_[place]; }
  [[nodiscard]] __device__ Window window(int line) const { return windows_[line]; }

  /// The range of lines in which a ray may meet the volume.
  [[nodiscard]] __device__ int first_line() const { return first_met_; }
  [[nodiscard]] __device__ int lines() const { return max(last_met_ + 1 - first_met_, 0); }

  template <class L>
  [[nodiscard]] __device__ Staging staging(const ForwardPass& pass, int most_steps) const {
    return Staging::within(
        pass.memory, slot_bytes_for(widest_ + product_taps, window_box, L::pitch), 2, most_steps);
  }

  /// Starts to copy a line's window.
  template <class L, class Copies>
  __device__ void request(const ForwardPass& pass, int line, char* slot, Crew crew,
                          Copies& copies) const {
    const auto [first, last] = windows_[line];
    const bool along_y = views_[0].lines_run_along_y;
    if constexpr (Copies::of_boxes) {
      copies.start_run(pass.boxes[along_y ? 1 : 0], {0, first, band_start_ + line},
                       last + 1 - first, window_box, L::pitch, slot);
    } else {
      const PackedPlanes& slices = pass.slices;
      const int row_bytes = slices.length * L::bytes;
      copy_window<L>(slices.data + Index{band_start_ + line} * (along_y ? L::bytes : row_bytes),
                     along_y ? row_bytes : L::bytes, along_y ? slices.lines : slices.length, first,
                     last + 1 - first, slot, crew);
    }
  }

  /// All threads call it, each for one ray. `sums(add)` must call add(plane, the ray's sum).
  template <class Sums>
  __device__ void finish(const ForwardPass& pass, int place, int ray, Sums sums) const {
    const auto tiles = static_cast<unsigned>(pass.groups[group_].tiles);
    if (threadIdx.x == 0) pass.order.wait_for(group_, band_ * tiles);
    __syncthreads();
    if (lines() > 0) {
      const ForwardView& view = views_[place];
      ray += rays_[place].first;
      const bool is_own = ray >= rays_[place].begin && ray < rays_[place].end;
      float* const pixel = pass.first_row + view.view * pass.view_stride +
                           (view.rays_reversed ? pass.columns - 1 - ray : ray);
      sums([&, length = view.ray_step](int plane, float sum) {
        if (is_own) add_alone(pixel + Index{plane} * pass.columns, length * sum);
      });
    }
    __syncthreads();
    if (threadIdx.x == 0) pass.order.finish(group_, pass.bands * tiles);
  }

 private:
  /// Numbered as in the whole view. Those from `begin` to `end` are the tile's, and have pixels.
  struct Rays {
    int first;
    int begin;
    int end;
  };

  __device__ void take_view(const ForwardPass& pass, int number, int place) {
    const ForwardTile tile = pass.tiles[number % pass.tile_count];
    const ForwardGroup& group = pass.groups[tile.group];
    ForwardView view = group.views[place];
    const int lines = view.lines_run_along_y ? pass.slices.length : pass.slices.lines;
    const int band_lines = (lines + pass.bands - 1) / pass.bands;
    const int band_start = number / pass.tile_count * band_lines;
    const auto first_ray_from = [&](Fixed position) {
      position -= view.offset + view.per_line * (band_start + band_lines / 2);
      return position / view.per_ray + (position % view.per_ray > 0 ? 1 : 0);
    };
    const Index first = first_ray_from(tile.start);
    const auto with_pixel = [&](Index ray) {
      return static_cast<int>(view.view < 0 ? 0 : min(max(ray, Index{0}), Index{pass.columns}));
    };
    rays_[place] = {static_cast<int>(first), with_pixel(first),
                    with_pixel(first_ray_from(tile.start + group.stretch))};
    view.offset += view.per_ray * first + view.per_line * band_start;
    views_[place] = view;
    if (place > 0) return;
    group_ = tile.group;
    band_ = number / pass.tile_count;
    band_start_ = band_start;
    band_lines_ = min(band_lines, lines - band_start);
    first_met_ = most_band_lines;
    last_met_ = -1;
    widest_ = 0;
  }

  __device__ void take_line(const ForwardPass& pass, int line) {
    Window window{INT_MAX, INT_MIN};
    for (const ForwardView& view : views_) {
      const Fixed entry = view.offset + view.per_line * line;
      window.first = min(window.first, whole_part(entry));
      window.last = max(window.last, whole_part(entry + view.per_ray * (tile_rays - 1)) + 1);
    }
    windows_[line] = window;
    atomicMax(&widest_, window.last - window.first);
    const int length = views_[0].lines_run_along_y ? pass.slices.lines : pass.slices.length;
    if (window.last < 0 || window.first >= length) return;
    atomicMin(&first_met_, line);
    atomicMax(&last_met_, line);
  }

  ForwardView views_[group_views];
  Rays rays_[group_views];
  Window windows_[most_band_lines];
  int group_;
  int band_;
  int band_start_;
  int band_lines_;
  int first_met_;
  int last_met_;
  int widest_;
};

/// Calls consume(first line, count, the first one's window) for each stage of the block's lines.
template <class L, class Consume>
__device__ void stream_lines(const ForwardPass& pass, const BlockWork& work, Staging staging,
                             Consume consume) {
  const int first = work.first_line();
  const int lines = work.lines();
  if (lines == 0) return;
  stream_windows<L>(
      staging, lines,
      [&](int step, int slot, Crew crew, auto& copies) {
        if (step < lines)
          work.request<L>(pass, first + step, box_memory() + slot * staging.slot_bytes, crew,
                          copies);
      },
      [&](int step, int slot) {
        consume(first + step, min(staging.steps, lines - step), slot * staging.slot_bytes);
      });
}

/// A warp's table of where its 8 rays cross each of up to 8 lines, in each of its 4 views. The rays
/// of one view cross fewer than 16 voxels of a line, which are the taps of one product.
struct Meetings {
  static constexpr int lines = warp_size / warp_views;

  int4 offsets[lines];    ///< of the first tap in shared memory, in bytes
  float4 entries[lines];  ///< the first ray's position, in voxels from that tap

  /// Fills the table. A lane takes one line of one view, whose first ray lies `entry` voxels into
  /// the window. Loading taps takes longer than multiplying them, so views whose rays fit in the
  /// same 16 voxels get the same first tap and share one load. `spread` is the largest distance, in
  /// voxels, between a view's first and last ray. Returns whether all four share it on every line.
  template <class L>
  __device__ bool find(int lane, float entry, float spread, int window_offset) {
    Floor start = floor_of(entry);
    float least = entry;
    float most = entry;
    bool fits = false;
    for (int distance = 1; distance < warp_views; distance *= 2) {
      least = fminf(least, __shfl_xor_sync(~0U, least, distance));
      most = fmaxf(most, __shfl_xor_sync(~0U, most, distance));
      const Floor shared = floor_of(least);
      fits = most + spread <= shared.value + (product_taps - 1);
      if (fits) start = shared;
    }
    __syncwarp();
    reinterpret_cast<int*>(offsets)[lane] = window_offset + start.index * L::pitch;
    reinterpret_cast<float*>(entries)[lane] = entry - start.value;
    __syncwarp();
    return __all_sync(~0U, fits) != 0;
  }
};

/// Each of the block's 16 warps takes 8 rays in each of 4 views. For every line and view, it
/// multiplies the 16 voxels around those rays, in all planes, by a 16 x 8 matrix of interpolation
/// weights (see tensor_tile.cuh). A lane works out four weights of one ray. The sums stay in
/// registers until the last line.
template <class L>
__global__ void __launch_bounds__(block_threads, 1)
    forward_on_tensor_cores(const __grid_constant__ ForwardPass pass) {
  __shared__ BlockWork work;
  __shared__ Meetings all_meetings[block_warps];
  work.take(pass);
  const auto thread = static_cast<int>(threadIdx.x);
  const int lane = thread % warp_size;
  const int warp = thread / warp_size;
  const int first_ray = warp % (tile_rays / warp_rays) * warp_rays;
  const int first_view = warp / (tile_rays / warp_rays) * warp_views;
  const bool has_work = work.view(first_view).view >= 0;
  const unsigned lane_address =
      shared_address(box_memory()) + TapData<L>::lane_offset(lane) + lane / 16 * 8 * L::pitch;

  Meetings& meetings = all_meetings[warp];
  const ForwardView& own_view = work.view(first_view + lane % warp_views);
  const Fixed own_entry = own_view.offset + own_view.per_ray * first_ray;
  const Fixed own_per_line = own_view.per_line;
  float spread = 0;
  float tap_to_ray[warp_views];  // from this lane's first tap to its ray, less the line's entry
#pragma unroll
  for (int v = 0; v < warp_views; ++v) {
    const float per_ray = to_float(work.view(first_view + v).per_ray);
    spread = fmaxf(spread, (warp_rays - 1) * per_ray);
    tap_to_ray[v] = per_ray * static_cast<float>(lane >> 2) - static_cast<float>(2 * (lane % 4));
  }

  TileSums<L> sums[warp_views];
  const auto add_line = [&](int line, bool has_one_load) {
    const int4 at = meetings.offsets[line];
    const float4 entry = meetings.entries[line];
    const int offsets[warp_views] = {at.x, at.y, at.z, at.w};
    const float entries[warp_views] = {entry.x, entry.y, entry.z, entry.w};
    TapData<L> data(lane_address + offsets[0]);
#pragma unroll
    for (int v = 0; v < warp_views; ++v) {
      if (!has_one_load && v > 0 && offsets[v] != offsets[v - 1])
        data = TapData<L>(lane_address + offsets[v]);
      const float distance = entries[v] + tap_to_ray[v];
      sums[v].add(data, tent_pair(distance, distance - 1),
                  tent_pair(distance - product_taps / 2.0F, distance - (product_taps / 2.0F + 1)));
    }
  };

  const Staging staging = work.staging<L>(pass, Meetings::lines);
  stream_lines<L>(pass, work, staging, [&](int first_line, int count, int first_window) {
    if (!has_work) return;
    const int own = min(lane / warp_views, count - 1);
    const Fixed entry = own_entry + own_per_line * (first_line + own);
    const bool has_one_load = meetings.find<L>(
        lane,
        static_cast<float>(whole_part(entry) - work.window(first_line + own).first) +
            fraction(entry),
        spread, first_window + own * staging.slot_bytes);
    if (has_one_load && count == Meetings::lines) {
#pragma unroll
      for (int line = 0; line < Meetings::lines; ++line) add_line(line, true);
    } else {
#pragma unroll 1
      for (int line = 0; line < count; ++line) add_line(line, false);
    }
  });

  work.finish(pass, thread / tile_rays, thread % tile_rays, [&](auto add) {
    hand_out(
        sums, pass.slices,
        [&](int v, int ray) { return (first_view + v) * tile_rays + first_ray + ray; }, add);
  });
}

/// A thread takes one ray of one view in every packed plane, and interpolates between two voxels of
/// each line. The 8 lanes whose 16-byte loads are served together hold 4 rays of 2 views, since 8
/// rays of one view could span 11 voxels and cause bank conflicts.
template <class L>
__global__ void __launch_bounds__(block_threads, 2)
    forward_in_float(const __grid_constant__ ForwardPass pass) {
  __shared__ BlockWork work;
  work.take(pass);
  const auto thread = static_cast<int>(threadIdx.x);
  const int ray = thread / 8 % (tile_rays / 4) * 4 + thread % 4;
  const int place = thread / (2 * tile_rays) * 2 + thread / 4 % 2;
  const ForwardView& view = work.view(place);
  const bool has_work = view.view >= 0;
  const Fixed per_line = view.per_line;
  Fixed position = view.offset + view.per_ray * ray + per_line * work.first_line();
  float sums[L::depth] = {};

  const Staging staging = work.staging<L>(pass, most_slots / 2);
  stream_lines<L>(pass, work, staging, [&](int first_line, int count, int window) {
    if (!has_work) return;
#pragma unroll 4
    for (int line = first_line; line < first_line + count; ++line) {
      const char* const before =
          box_memory() + window + (whole_part(position) - work.window(line).first) * L::pitch;
      const float past = fraction(position);
      add_position<L>(1 - past, before, sums);
      add_position<L>(past, before + L::pitch, sums);
      position += per_line;
      window += staging.slot_bytes;
    }
  });

  work.finish(pass, place, ray, [&](auto add) {
#pragma unroll
    for (int plane = 0; plane < L::depth; ++plane) {
      if (plane < pass.slices.count) add(plane, sums[plane]);
    }
  });
}

}  // namespace

CudaForwardProjector::CudaForwardProjector(const SliceGeometry& geometry) {
  // Shared memory then holds two stages of two windows, at the deepest packing.
  const int widest = window_memory() / (4 * Packing{true, most_packed_planes}.pitch());
  const ForwardTiling tiling = tile_forward(geometry, widest);
  groups_ = upload(tiling.groups, Device::cuda);
  tiles_ = upload(tiling.tiles, Device::cuda);
  counters_ = zeros<unsigned>({groups_.size() + 1}, Device::cuda);
  bands_ = tiling.bands;
  window_ = tiling.window;
  for (const ForwardGroup& group : tiling.groups) {
    for (const ForwardView& view : group.views)
      rays_fit_ = rays_fit_ && (warp_rays - 1) * to_float(view.per_ray) < product_taps - 2.001F;
  }
}

bool CudaForwardProjector::supports(Packing packing) const {
  return (rays_fit_ || !packing.half) &&
         2 * slot_bytes_for(window_, window_box, packing.pitch()) <= window_memory();
}

void CudaForwardProjector::run(const PackedPlanes& slices, Index first_row,
                               const View<float>& projections) const {
  const Index columns = projections.extent(2);
  const int slot_bytes = slot_bytes_for(window_, window_box, slices.packing.pitch());
  const ForwardPass pass{{boxes_of(slices, false, window_box), boxes_of(slices, true, window_box)},
                         staging_memory(slices.packing, slot_bytes),
                         slices,
                         groups_.data(),
                         tiles_.data(),
                         static_cast<int>(tiles_.size()),
                         bands_,
                         {counters_.data(), counters_.data() + 1},
                         projections.data() + first_row * columns,
                         projections.extent(1) * columns,
                         static_cast<int>(columns)};
  check(cudaMemset2DAsync(pass.first_row, pass.view_stride * sizeof(float), 0,
                          slices.count * columns * sizeof(float), projections.extent(0),
                          compute_stream()),
        "clearing projections");
  if (tiles_.size() == 0) return;
  const Launch size{dim3(tiles_.size() * bands_), block_threads,
                    pass.memory + BoxSource::alignment};
  with_layout(slices.packing, [&]<class L>(L) {
    if constexpr (L::half) {
      launch(forward_on_tensor_cores<L>, size, pass);
    } else {
      launch(forward_in_float<L>, size, pass);
    }
  });
}

}  // namespace ff::tomo
