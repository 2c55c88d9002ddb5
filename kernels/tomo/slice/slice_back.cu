// Back-projection for parallel rays. A block sums all views into a tile of 32 x 16 voxels of every
// packed plane. The sums stay in registers and are written once. Of each view the block needs only
// the window of columns under its tile, which window_staging.cuh streams through shared memory.
#include "kernels/tomo/slice/slice_back.cuh"

#include "kernels/tomo/slice/tensor_tile.cuh"

namespace ff::tomo {
namespace {

constexpr int tile_width = 32;
constexpr int tile_height = 16;
constexpr float tile_middle_x = 0.5F * (tile_width - 1);
constexpr float tile_middle_y = 0.5F * (tile_height - 1);

struct BackPass {
  BoxSource boxes;  ///< each fills a slot
  int memory;       ///< for windows
  int slot_bytes;
  PackedPlanes rows;
  const StagedBackView* views;
  int half_window;
  int reach;
  float gain;
  float* slices;
  int ny;
  int nx;

  /// The function that writes a plane's sum to this thread's voxel of the tile.
  [[nodiscard]] __device__ auto writer() const {
    const auto y = static_cast<int>(blockIdx.y * tile_height + threadIdx.x / tile_width);
    const auto x = static_cast<int>(blockIdx.x * tile_width + threadIdx.x % tile_width);
    return [this, is_inside = y < ny && x < nx, voxel = slices + Index{y} * nx + x,
            stride = Index{ny} * nx](int plane, float sum) {
      if (is_inside) voxel[plane * stride] = gain * sum;
    };
  }
};

/// A view's geometry relative to its window: at(y, x) is the window's column for the voxel that
/// lies (y, x) from the tile's middle.
struct alignas(16) WindowView {
  float middle;
  float per_x;
  float per_y;
  float inverse_width;

  [[nodiscard]] __device__ float at(float y, float x) const {
    return fmaf(per_x, x, fmaf(per_y, y, middle));
  }
};

__device__ Fixed corner_to_middle(const BackView& view) {
  return (view.per_x * (tile_width - 1) + view.per_y * (tile_height - 1)) >> 1;
}

/// Starts to copy a view's window. Returns the view with `exact.offset` set to where the tile's
/// middle lands in the window.
template <class L, class Copies>
__device__ StagedBackView request_view(const BackPass& pass, int step, char* window, Crew crew,
                                       Copies& copies) {
  const int line = min(step, pass.rows.lines - 1);
  StagedBackView view = pass.views[line];
  const Fixed middle = view.exact.offset + view.exact.per_x * (Index{blockIdx.x} * tile_width) +
                       view.exact.per_y * (Index{blockIdx.y} * tile_height) +
                       corner_to_middle(view.exact);
  // Views past the last one are zeros.
  if constexpr (Copies::of_boxes) {
    copies.start_run(pass.boxes, {0, whole_part(middle) - pass.half_window, step}, 1, 1,
                     pass.slot_bytes, window);
  } else {
    copy_window<L>(pass.rows.data + Index{line} * pass.rows.length * L::bytes, L::bytes,
                   step == line ? pass.rows.length : 0, whole_part(middle) - view.radius + 1,
                   2 * view.radius, window + (pass.half_window - view.radius + 1) * L::pitch, crew);
  }
  view.exact.offset = middle + (Fixed{pass.half_window - whole_part(middle)} << 32);
  return view;
}

/// Each of the block's 16 warps takes 8 x 4 voxels of the tile, as two patches of 4 x 4. A patch
/// touches at most 8 columns of a view, so two views make the 16 taps of one product (see
/// tensor_tile.cuh). A product has 8 outputs, so a patch takes two, each for 2 rows of 4 voxels,
/// and both use the same loaded data. A lane works out two neighbouring taps' weights for one voxel
/// in each view.
template <class L>
__global__ void __launch_bounds__(block_threads, 1)
    back_on_tensor_cores(const __grid_constant__ BackPass pass) {
  const Staging staging =
      Staging::within(pass.memory, pass.slot_bytes, min(RingFor<L>::most_places, 3));
  __shared__ WindowView staged[most_slots];
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int warp_x = warp % 4 * 8;
  const int warp_y = warp / 4 * 4;
  // The first patch's middle from the tile's, and this lane's voxel from the patch's middle.
  const float patch_x = static_cast<float>(warp_x) + 1.5F - tile_middle_x;
  const float patch_y = static_cast<float>(warp_y) + 1.5F - tile_middle_y;
  const float voxel_x = static_cast<float>(lane >> 2 & 3) - 1.5F;
  const float voxel_y = static_cast<float>(lane >> 4) - 1.5F;
  // The 8 taps start 3 columns before the one under the patch's middle.
  const auto own_tap = static_cast<float>(2 * (lane % 4) - 3);
  const bool loads_second_view = lane >= 16;
  const unsigned lane_address = shared_address(box_memory()) + TapData<L>::lane_offset(lane) -
                                3 * L::pitch + (loads_second_view ? staging.slot_bytes : 0);
  TileSums<L> sums[4];  // [patch, tile]

  const auto add_two_views = [&](int slot) {
    unsigned weights[2][2][2];  // [patch][tile][view]
    int columns[2][2];          // [patch][view]
#pragma unroll
    for (int v = 0; v < 2; ++v) {
      const WindowView view = staged[slot + v];
      // Distances are fractions of the tent's half-width.
      const float per_tap = view.inverse_width;
      const float from_middle =
          per_tap * fmaf(view.per_x, voxel_x, fmaf(view.per_y, voxel_y, -own_tap));
      const float to_second_tile = 2 * per_tap * view.per_y;
#pragma unroll
      for (int patch = 0; patch < 2; ++patch) {
        const float middle = view.at(patch_y, patch_x + static_cast<float>(4 * patch));
        const Floor column = floor_of(middle);
        const float first = fmaf(middle - column.value, per_tap, from_middle);
        const float second = first + to_second_tile;
        columns[patch][v] = column.index;
        weights[patch][0][v] = tent_pair(first, first - per_tap);
        weights[patch][1][v] = tent_pair(second, second - per_tap);
      }
    }
#pragma unroll
    for (int patch = 0; patch < 2; ++patch) {
      const int column = loads_second_view ? columns[patch][1] : columns[patch][0];
      const TapData<L> data(lane_address + slot * staging.slot_bytes + column * L::pitch);
      sums[2 * patch].add(data, weights[patch][0][0], weights[patch][0][1]);
      sums[2 * patch + 1].add(data, weights[patch][1][0], weights[patch][1][1]);
    }
  };
  stream_windows<L>(
      staging, pass.rows.lines,
      [&](int step, int slot, Crew crew, auto& copies) {
        const StagedBackView view =
            request_view<L>(pass, step, box_memory() + slot * staging.slot_bytes, crew, copies);
        if (crew.member != 0) return;
        staged[slot] = {to_float(view.exact.offset), view.per_x, view.per_y,
                        view.exact.inverse_width};
      },
      [&](int, int first_slot) {
#pragma unroll L::depth == most_packed_planes ? 2 : 4
        for (int i = 0; i < staging.steps; i += 2) add_two_views(first_slot + i);
      });

  hand_out(
      sums, pass.rows,
      [&](int product, int voxel) {
        return (warp_y + product % 2 * 2 + voxel / 4) * tile_width + warp_x + product / 2 * 4 +
               voxel % 4;
      },
      pass.writer());
}

/// A thread takes one voxel of the tile in every packed plane. It works out each tap's weight once,
/// and applies it to all planes, which it reads from the window as vectors.
template <class L>
__global__ void __launch_bounds__(block_threads, 2)
    back_in_float(const __grid_constant__ BackPass pass) {
  const Staging staging = Staging::within(pass.memory, pass.slot_bytes, 2);
  __shared__ BackView staged[most_slots];  // from the tile's corner into the window
  const unsigned x = threadIdx.x % tile_width;
  const unsigned y = threadIdx.x / tile_width;
  float sums[L::depth] = {};

  // Adds the two taps that lie `out` columns beyond the nearest two.
  const auto add_taps = [&](int slot, int out) {
    const BackView view = staged[slot];
    const Fixed position = view.offset + view.per_x * x + view.per_y * y;
    const float past = fraction(position);
    const char* const before =
        box_memory() + slot * staging.slot_bytes + whole_part(position) * L::pitch;
    add_position<L>(tent(past + static_cast<float>(out), view.inverse_width),
                    before - out * L::pitch, sums);
    add_position<L>(tent(past - static_cast<float>(out + 1), view.inverse_width),
                    before + (out + 1) * L::pitch, sums);
  };
  stream_windows<L>(
      staging, pass.rows.lines,
      [&](int step, int slot, Crew crew, auto& copies) {
        const StagedBackView view =
            request_view<L>(pass, step, box_memory() + slot * staging.slot_bytes, crew, copies);
        if (crew.member != 0) return;
        staged[slot] = view.exact;
        staged[slot].offset -= corner_to_middle(view.exact);
      },
      [&](int, int first_slot) {
#pragma unroll 4
        for (int i = 0; i < staging.steps; ++i) add_taps(first_slot + i, 0);
        for (int out = 1; out < pass.reach; ++out) {
          for (int i = 0; i < staging.steps; ++i) add_taps(first_slot + i, out);
        }
      });

  const auto write = pass.writer();
#pragma unroll
  for (int plane = 0; plane < L::depth; ++plane) {
    if (plane < pass.rows.count) write(plane, sums[plane]);
  }
}

}  // namespace

CudaBackProjector::CudaBackProjector(const SliceGeometry& geometry) {
  const BackTables tables = back_tables(geometry);
  std::vector<StagedBackView> views;
  for (const SliceView& view : geometry.views) {
    const double across_x = std::abs(view.per_x);
    const double across_y = std::abs(view.per_y);
    const double extent = tile_middle_x * across_x + tile_middle_y * across_y + view.back_width;
    const int radius = static_cast<int>(extent + 1e-3) + 1;
    views.push_back({tables.views[views.size()], static_cast<float>(view.per_x),
                     static_cast<float>(view.per_y), radius});
    // The kernels also read taps of weight 0 beyond the radius: up to 4 columns on tensor cores,
    // and `reach` in float32.
    half_window_ = std::max(half_window_, radius + std::max(tables.reach, 4));
    patches_fit_ = patches_fit_ && 1.5 * (across_x + across_y) + view.back_width < 3.999;
  }
  views_ = upload(views, Device::cuda);
  weights_ = upload(tables.weights, Device::cuda);
  gain_ = tables.gain;
  reach_ = tables.reach;
}

int CudaBackProjector::slot_bytes(Packing packing) const {
  return slot_bytes_for(2 * half_window_ + 1, box_positions, packing.pitch());
}

bool CudaBackProjector::supports(Packing packing) const {
  const int slots = window_memory() / slot_bytes(packing);
  return packing.half ? patches_fit_ && slots >= 6 : slots >= 2;
}

void CudaBackProjector::run(const PackedPlanes& rows, const View<float>& slices) const {
  const auto ny = static_cast<int>(slices.extent(1));
  const auto nx = static_cast<int>(slices.extent(2));
  const int slot = slot_bytes(rows.packing);
  const BackPass pass{boxes_of(rows, false, slot / rows.packing.pitch()),
                      staging_memory(rows.packing, slot),
                      slot,
                      rows,
                      views_.data(),
                      half_window_,
                      reach_,
                      gain_,
                      slices.data(),
                      ny,
                      nx};
  const Launch size{dim3(ceil_div(nx, tile_width), ceil_div(ny, tile_height)), block_threads,
                    pass.memory + BoxSource::alignment};
  with_layout(rows.packing, [&]<class L>(L) {
    if constexpr (L::half) {
      launch(back_on_tensor_cores<L>, size, pass);
    } else {
      launch(back_in_float<L>, size, pass);
    }
  });
}

}  // namespace ff::tomo
