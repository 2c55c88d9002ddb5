#include "kernels/holo/overlap_add.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/gpu/loads.cuh"

namespace ff {

template void for_each(Cuda, Index, holo::loops::DrawWords);
template void for_each(Cuda, Index, holo::loops::SumColumns);

namespace holo {
namespace {

constexpr int tile_threads = 128;
constexpr int thread_pixels = 3;  // odd, so that neighbouring threads use different banks
constexpr int tile_pixels = tile_threads * thread_pixels;
static_assert(tile_pixels > most_window_taps);

/// A block takes a tile of one row of pixels and one row of views. For each view it makes the
/// tile's rays in shared memory, in two buffers by turns. A thread then slides the window over them
/// for a few neighbouring pixels, so that it loads each ray and each tap once.
template <RayPhases Phases>
__global__ void __launch_bounds__(tile_threads)
    sum_row_tiles(const __grid_constant__ RowSums pass) {
  __shared__ Cx tiles[2][tile_pixels + thread_pixels];
  PixelRays rays = pass.rays;
  rays.phases = Phases;
  const int width = rays.views.across.pixels;
  const int reach = pass.across.reach;
  const int made = tile_pixels - 2 * reach;
  const int left = static_cast<int>(blockIdx.z) * made;
  const auto v = static_cast<int>(blockIdx.y);
  const int y = pass.first_row + static_cast<int>(blockIdx.x);
  const int own = static_cast<int>(threadIdx.x) * thread_pixels;
  const int wanted = min(made, width - left);
  Cx sums[thread_pixels] = {};
  for (int u = 0; u < rays.views.across.views; ++u) {
    Cx* const tile = tiles[u % 2];
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
      const int place = i * tile_threads + static_cast<int>(threadIdx.x);
      const int x = left - reach + place;
      const PixelRays::Polar ray = rays.at(v, u, y, min(max(x, 0), width - 1));
      tile[place] = (x >= 0 && x < width ? ray.modulus : 0) * quick_turn(ray.turns);
    }
    __syncthreads();
    if (own >= wanted) continue;
    const Cx* const last_tap = pass.across.taps + (u + 1) * pass.across.count() - 1;
    Cx under[thread_pixels];
#pragma unroll
    for (int i = 1; i < thread_pixels; ++i) under[i] = tile[own + i - 1];
#pragma unroll thread_pixels
    for (int tap = 0; tap <= 2 * reach; ++tap) {
      const Cx factor = read_only(last_tap - tap);
#pragma unroll
      for (int i = 0; i < thread_pixels; ++i) {
        under[i] = i + 1 < thread_pixels ? under[i + 1] : tile[own + tap + i];
        sums[i].re = fmaf(factor.re, under[i].re, fmaf(-factor.im, under[i].im, sums[i].re));
        sums[i].im = fmaf(factor.re, under[i].im, fmaf(factor.im, under[i].re, sums[i].im));
      }
    }
  }
  Cx* const row = pass.sums + (Index{blockIdx.x} * gridDim.y + v) * width + left;
#pragma unroll
  for (int i = 0; i < thread_pixels; ++i) {
    if (own + i < wanted) row[own + i] = sums[i];
  }
}

}  // namespace

void sum_rows(Cuda, const RowSums& pass) {
  const FittedViews& views = pass.rays.views;
  const dim3 blocks(pass.rows, views.down.views,
                    ceil_div(views.across.pixels, tile_pixels - 2 * pass.across.reach));
  const auto other = pass.rays.phases == RayPhases::per_ray ? sum_row_tiles<RayPhases::per_ray>
                                                            : sum_row_tiles<RayPhases::smooth>;
  launch(pass.rays.phases == RayPhases::per_point ? sum_row_tiles<RayPhases::per_point> : other,
         {blocks, tile_threads, 0}, pass);
}

}  // namespace holo
}  // namespace ff
