// Forward projection for parallel rays, by Joseph's method. A block follows the same 32 rays of up
// to 16 views, or more rays of fewer views that are far apart, through all lines of voxels, in
// every packed plane. The views of such a group look in nearly one direction, so one window of each
// line serves them all. window_staging.cuh streams the windows through shared memory.
#include "kernels/tomo/slice/slice_forward.cuh"

#include <tuple>

#include "kernels/tomo/slice/tensor_tile.cuh"

namespace ff::tomo {
namespace {

constexpr int group_views = 16;  ///< at most
constexpr int taps = 16;
constexpr int warp_rays = 8;
constexpr int warp_views = 4;

struct ForwardPass {
  PackedPlanes slices;
  const ForwardView* groups;
  int block_rays;
  int ray_blocks;
  float* first_row;
  Index view_stride;
  int columns;

  [[nodiscard]] __device__ const ForwardView* own_views() const {
    return groups + Index{blockIdx.x / ray_blocks} * group_views;
  }

  [[nodiscard]] __device__ int first_ray() const {
    return static_cast<int>(blockIdx.x) % ray_blocks * block_rays;
  }

  /// Writes one pixel; `ray` is counted from the block's first.
  __device__ void write(const ForwardView& view, int plane, int ray, float sum) const {
    ray += first_ray();
    if (view.view < 0 || ray >= columns) return;
    const int column = view.rays_reversed ? columns - 1 - ray : ray;
    first_row[view.view * view_stride + Index{plane} * columns + column] = view.ray_step * sum;
  }
};

__device__ inline int least_in_warp(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(~0U, value);
#else
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value = min(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
#endif
}

constexpr int no_window = INT_MAX;

/// Finds the window of each line that the block's rays cross, and starts to copy it. Lanes 0 to 15
/// track the first ray of each view, and lanes 16 to 31 the last, so the window's ends are a
/// minimum and a maximum over the warp.
template <class L>
class LineWindows {
 public:
  __device__ explicit LineWindows(const ForwardPass& pass) : slices_(pass.slices) {
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    const ForwardView& view = pass.own_views()[lane % group_views];
    const int ray = pass.first_ray() + (lane < group_views ? 0 : pass.block_rays - 1);
    origin_ = view.offset + view.per_ray * ray;
    per_line_ = view.per_line;
    along_y_ = view.lines_run_along_y;
  }

  [[nodiscard]] __device__ int lines() const { return along_y_ ? slices_.length : slices_.lines; }
  [[nodiscard]] __device__ Fixed tracked_position(int line) const {
    return origin_ + per_line_ * line;
  }

  /// Returns the voxel at which the window starts, or no_window where the rays miss the line.
  __device__ int request(int line, char* window, Crew crew) const {
    const int voxel = whole_part(tracked_position(line));
    const int first = least_in_warp(voxel);
    const int last = 1 - least_in_warp(-voxel);
    const int length = along_y_ ? slices_.lines : slices_.length;
    if (line >= lines() || last < 0 || first >= length) return no_window;
    const int row_bytes = slices_.length * L::bytes;
    copy_window<L>(slices_.data + Index{line} * (along_y_ ? L::bytes : row_bytes),
                   along_y_ ? row_bytes : L::bytes, length, first, last - first + 1, window, crew);
    return first;
  }

 private:
  const PackedPlanes& slices_;
  Fixed origin_;
  Fixed per_line_;
  bool along_y_;
};

/// A warp's table of where its 8 rays cross each of up to 8 lines, in each of its 4 views. The rays
/// of one view cross fewer than 16 voxels of a line, which are the taps of one product.
struct Meetings {
  static constexpr int lines = warp_size / warp_views;

  int4 offsets[lines];    ///< of the first tap in shared memory, in bytes; negative for a miss
  float4 entries[lines];  ///< the first ray's position, in voxels from that tap

  /// Fills the table. A lane takes one line of one view, whose first ray lies `entry` voxels into
  /// the window. Loading taps takes longer than multiplying them, so views whose rays fit in the
  /// same 16 voxels get the same first tap and share one load. `spread` is the largest distance, in
  /// voxels, between a view's first and last ray.
  template <class L>
  __device__ void find(int lane, float entry, float spread, int window_offset) {
    Floor start = floor_of(entry);
    float least = entry;
    float most = entry;
    for (int distance = 1; distance < warp_views; distance *= 2) {
      least = fminf(least, __shfl_xor_sync(~0U, least, distance));
      most = fmaxf(most, __shfl_xor_sync(~0U, most, distance));
      const Floor shared = floor_of(least);
      if (most + spread <= shared.value + (taps - 1)) start = shared;
    }
    __syncwarp();
    reinterpret_cast<int*>(offsets)[lane] =
        window_offset < 0 ? -1 : window_offset + start.index * L::pitch;
    reinterpret_cast<float*>(entries)[lane] = entry - start.value;
    __syncwarp();
  }
};

/// tent_pair for a width of 1, with its last step in half precision.
__device__ unsigned unit_tent_pair(float distance) {
  return bits_of(
      __hsub2_sat(__float2half2_rn(1), __habs2(__floats2half2_rn(distance, distance - 1))));
}

/// Each of the block's 16 warps takes 8 rays in each of 4 views. For every line and view, it
/// multiplies the 16 voxels around those rays, in all planes, by a 16 x 8 matrix of interpolation
/// weights (see tensor_tile.cuh). A lane works out four weights of one ray. The sums stay in
/// registers until the last line.
template <class L>
__global__ void __launch_bounds__(block_threads, 1)
    forward_on_tensor_cores(Staging staging, ForwardPass pass) {
  // Where each view's first ray meets the window; negative where there is none.
  __shared__ float entries[most_slots][group_views];
  __shared__ Meetings all_meetings[block_warps];
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int first_ray = warp % (pass.block_rays / warp_rays) * warp_rays;
  const int quartet = warp / (pass.block_rays / warp_rays);
  const ForwardView* const views = pass.own_views() + quartet * warp_views;
  const bool has_work = views[0].view >= 0;
  const unsigned lane_address = shared_address(shared_memory<char>()) +
                                TapData<L>::lane_offset(lane) + lane / 16 * 8 * L::pitch;

  Meetings& meetings = all_meetings[warp];
  const float to_first_ray = to_float(views[lane % warp_views].per_ray * first_ray);
  float spread = 0;
  float tap_to_ray[warp_views];  // from this lane's first tap to its ray, less the line's entry
#pragma unroll
  for (int v = 0; v < warp_views; ++v) {
    const float per_ray = to_float(views[v].per_ray);
    spread = fmaxf(spread, (warp_rays - 1) * per_ray);
    tap_to_ray[v] = per_ray * static_cast<float>(lane >> 2) - static_cast<float>(2 * (lane % 4));
  }

  TileSums<L> sums[warp_views];
  const auto add_line = [&](int4 at, float4 entry) {
    const int offsets[warp_views] = {at.x, at.y, at.z, at.w};
    const float entries_of[warp_views] = {entry.x, entry.y, entry.z, entry.w};
    TapData<L> data(lane_address + offsets[0]);
#pragma unroll
    for (int v = 0; v < warp_views; ++v) {
      if (v > 0 && offsets[v] != offsets[v - 1]) data = TapData<L>(lane_address + offsets[v]);
      const float distance = entries_of[v] + tap_to_ray[v];
      sums[v].add(data, unit_tent_pair(distance), unit_tent_pair(distance - taps / 2.0F));
    }
  };

  const LineWindows<L> windows(pass);
  stream_windows(
      staging, windows.lines(),
      [&](int line, int slot, Crew crew) {
        const int first =
            windows.request(line, shared_memory<char>() + slot * staging.slot_bytes, crew);
        if (crew.member >= group_views) return;
        const Fixed entry = windows.tracked_position(line);
        entries[slot][crew.member] =
            first == no_window ? -1
                               : static_cast<float>(whole_part(entry) - first) + fraction(entry);
      },
      [&](int, int first_slot) {
        if (!has_work) return;
        const int count = min(staging.steps, Meetings::lines);
        for (int first = first_slot; first < first_slot + staging.steps; first += count) {
          const int slot = first + min(lane / warp_views, count - 1);
          const float entry = entries[slot][quartet * warp_views + lane % warp_views];
          meetings.find<L>(lane, entry + to_first_ray, spread,
                           entry < 0 ? -1 : slot * staging.slot_bytes);
#pragma unroll L::depth == most_packed_planes ? 1 : 2
          for (int line = 0; line < count; ++line) {
            const int4 offsets = meetings.offsets[line];
            if (offsets.x >= 0) add_line(offsets, meetings.entries[line]);
          }
        }
      });

#pragma unroll
  for (int v = 0; v < warp_views; ++v) {
    const ForwardView view = views[v];
    sums[v].store(pass.slices, lane, [&](int plane, int ray, float sum) {
      pass.write(view, plane, first_ray + ray, sum);
    });
  }
}

/// A thread takes one ray of one view in every packed plane, and interpolates between two voxels of
/// each line. The 8 lanes whose 16-byte loads are served together hold 4 rays of 2 views, since 8
/// rays of one view could span 11 voxels and cause bank conflicts.
template <class L>
__global__ void __launch_bounds__(block_threads, 2)
    forward_in_float(Staging staging, ForwardPass pass) {
  __shared__ int window_starts[most_slots];
  const auto thread = static_cast<int>(threadIdx.x);
  const int ray = thread / 8 % (pass.block_rays / 4) * 4 + thread % 4;
  const ForwardView& view = pass.own_views()[thread / (2 * pass.block_rays) * 2 + thread / 4 % 2];
  const bool has_work = view.view >= 0;
  const Fixed per_line = view.per_line;
  Fixed position = view.offset + view.per_ray * (pass.first_ray() + ray);
  float sums[L::depth] = {};

  const LineWindows<L> windows(pass);
  stream_windows(
      staging, windows.lines(),
      [&](int line, int slot, Crew crew) {
        const int first =
            windows.request(line, shared_memory<char>() + slot * staging.slot_bytes, crew);
        if (crew.member == 0) window_starts[slot] = first;
      },
      [&](int, int first_slot) {
        if (!has_work) return;
#pragma unroll 4
        for (int slot = first_slot; slot < first_slot + staging.steps; ++slot) {
          const int first = window_starts[slot];
          if (first != no_window) {
            const char* const before = shared_memory<char>() + slot * staging.slot_bytes +
                                       (whole_part(position) - first) * L::pitch;
            const float past = fraction(position);
            add_position<L>(1 - past, before, sums);
            add_position<L>(past, before + L::pitch, sums);
          }
          position += per_line;
        }
      });

#pragma unroll
  for (int plane = 0; plane < L::depth; ++plane) {
    if (plane < pass.slices.count) pass.write(view, plane, ray, sums[plane]);
  }
}

/// The most positions that a block reads from one line. The span of the rays is convex in the ray
/// and line numbers, so it is largest at a corner of their ranges.
int window_of(const std::vector<ForwardView>& group, const SliceGeometry& geometry,
              int block_rays) {
  const Index lines = group.front().lines_run_along_y ? geometry.nx : geometry.ny;
  Fixed widest = 0;
  for (const Index ray : {Index{0}, (geometry.columns - 1) / block_rays * block_rays}) {
    for (const Index line : {Index{0}, lines - 1}) {
      Fixed least = INT64_MAX;
      Fixed most = INT64_MIN;
      for (const ForwardView& view : group) {
        const Fixed entry = view.offset + view.per_ray * ray + view.per_line * line;
        least = std::min(least, entry);
        most = std::max(most, entry + view.per_ray * (block_rays - 1));
      }
      widest = std::max(widest, most - least);
    }
  }
  return whole_part(widest) + taps + 1;
}

std::pair<bool, bool> family(const ForwardView& view) {
  return {view.lines_run_along_y, view.rays_reversed};
}

/// A group takes more views while shared memory still holds two stages of two of its windows, at
/// the deepest packing.
int widest_shared() {
  return window_memory() / (4 * Packing{true, most_packed_planes}.pitch());
}

struct Grouping {
  int block_rays;
  std::vector<ForwardView> groups{};
  int window = 0;
  Index blocks = 0;
};

Grouping group_views_for(int block_rays, const std::vector<ForwardView>& views,
                         const SliceGeometry& geometry) {
  const int widest = widest_shared();
  Grouping all{block_rays};
  for (auto next = views.begin(); next != views.end();) {
    std::vector<ForwardView> group{*next++};
    for (; next != views.end() && std::ssize(group) < block_threads / block_rays; ++next) {
      group.push_back(*next);
      if (family(*next) == family(group[0]) && window_of(group, geometry, block_rays) <= widest)
        continue;
      group.pop_back();
      break;
    }
    all.window = std::max(all.window, window_of(group, geometry, block_rays));
    ForwardView spare = group.back();
    spare.view = -1;
    group.resize(group_views, spare);
    all.groups.insert(all.groups.end(), group.begin(), group.end());
    all.blocks += ceil_div(geometry.columns, block_rays);
  }
  return all;
}

}  // namespace

CudaForwardProjector::CudaForwardProjector(const SliceGeometry& geometry) {
  std::vector<ForwardView> views = forward_table(geometry);
  std::sort(views.begin(), views.end(), [](const ForwardView& a, const ForwardView& b) {
    return std::tuple(family(a), a.per_line, a.view) < std::tuple(family(b), b.per_line, b.view);
  });

  // A block takes about as long however few of its views are there.
  Grouping best = group_views_for(block_threads / group_views, views, geometry);
  for (int rays = 2 * best.block_rays; rays <= block_threads / warp_views; rays *= 2) {
    Grouping other = group_views_for(rays, views, geometry);
    if (other.window <= widest_shared() && other.blocks < best.blocks * 3 / 4)
      best = std::move(other);
  }
  groups_ = upload(best.groups, Device::cuda);
  block_rays_ = best.block_rays;
  window_ = best.window;
  for (const ForwardView& view : views) {
    rays_fit_ = rays_fit_ && (warp_rays - 1) * to_float(view.per_ray) < taps - 2.001F;
  }
}

bool CudaForwardProjector::supports(Packing packing) const {
  return (rays_fit_ || !packing.half) && plan_staging(packing, window_).steps >= 1;
}

void CudaForwardProjector::run(const PackedPlanes& slices, Index first_row,
                               const View<float>& projections) const {
  const Index columns = projections.extent(2);
  const ForwardPass pass{slices,
                         groups_.data(),
                         block_rays_,
                         static_cast<int>(ceil_div(columns, block_rays_)),
                         projections.data() + first_row * columns,
                         projections.extent(1) * columns,
                         static_cast<int>(columns)};
  const Staging staging = plan_staging(slices.packing, window_);
  const dim3 grid(groups_.size() / group_views * pass.ray_blocks);
  with_layout(slices.packing, [&]<class L>(L) {
    if constexpr (L::half) {
      launch_staged(forward_on_tensor_cores<L>, grid, staging, pass);
    } else {
      launch_staged(forward_in_float<L>, grid, staging, pass);
    }
  });
}

}  // namespace ff::tomo
