#include "kernels/emc/compress.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, emc::loops::Compress);
template void for_each(Cuda, Index, emc::loops::FoldCorners);
template double sum_over(Cuda, Index, emc::loops::Divide);
template double sum_over(Cuda, Index, emc::loops::Advance);

namespace emc {
namespace {

constexpr int cell_threads = 256;

/// A thread loads this many pixels before it uses one, to hide the loads' latency.
constexpr int pixels_per_thread = 2;

/// Merges slices into the spare copies [voxel, corner]. A block takes hypothesis blockIdx.x and 512
/// consecutive pixels of the shell order, so blocks that run together add to the same shell of the
/// model, which stays in the cache.
///
/// Each lane rotates its own pixels and finds their cells. Then each group of four lanes takes its
/// members' pixels in turn, by shuffles, and each lane adds two of the eight corners as one float4.
/// The four atomic adds cover 64 contiguous bytes, and so leave as one memory request.
__global__ void __launch_bounds__(cell_threads)
    add_to_cells(const __grid_constant__ loops::Compress all, const int* shell_order) {
  constexpr int corners = loops::FoldCorners::corners;
  const float total = all.total_of(blockIdx.x);
  if (total == 0) return;
  const Hypothesis hypothesis = all.hypotheses[blockIdx.x];
  const auto lane = static_cast<int>(threadIdx.x % warp_size);
  // This lane's part of the 64 bytes: both corners along y, at one x and one z.
  const bool beyond_x = lane % 2 == 1;
  const bool beyond_z = lane / 2 % 2 == 1;
  Merged* const own_part =
      all.merged + hypothesis.mode * all.grid.voxels() * corners + lane % 4 * 2;

  Point points[pixels_per_thread];
  Merged terms[pixels_per_thread];
#pragma unroll
  for (int k = 0; k < pixels_per_thread; ++k) {
    const auto place =
        static_cast<int>((blockIdx.y * pixels_per_thread + k) * cell_threads + threadIdx.x);
    const int number = shell_order[min(place, all.pixel_count - 1)];
    const Pixel pixel = all.pixels[number];
    points[k] =
        place < all.pixel_count ? hypothesis.rotation(pixel.position) : Point{NAN, NAN, NAN};
    terms[k] = all.term(hypothesis, all.sums[blockIdx.x * all.sums_stride + number],
                        pixel.correction * total);
  }
  for (int image = 0; image < (hypothesis.rotates ? all.order : 1); ++image) {
#pragma unroll
    for (int k = 0; k < pixels_per_thread; ++k) {
      const ModelGrid::Cell cell =
          all.grid.cell_of(image == 0 ? points[k] : all.symmetry[image](points[k]));
#pragma unroll
      for (int source = 0; source < 4; ++source) {
        const auto from_source = [&](auto value) { return __shfl_sync(~0U, value, source, 4); };
        const int first = from_source(cell.first);
        const Point past{from_source(cell.past.x), from_source(cell.past.y),
                         from_source(cell.past.z)};
        const float share = (beyond_x ? past.x : 1 - past.x) * (beyond_z ? past.z : 1 - past.z);
        const float value = share * from_source(terms[k].value);
        const float weight = share * from_source(terms[k].weight);
        if (first < 0) continue;
        add_atomically(
            &own_part[Index{first} * corners].value,
            float4{(1 - past.y) * value, (1 - past.y) * weight, past.y * value, past.y * weight});
      }
    }
  }
}

}  // namespace

void compress_to_cells(Cuda, const loops::Compress& all, const int* shell_order, Index hypotheses) {
  constexpr Index block_pixels = Index{cell_threads} * pixels_per_thread;
  constexpr Index most_blocks_along_y = 65535;
  for (const Range places : split_range({0, all.pixel_count}, most_blocks_along_y * block_pixels)) {
    loops::Compress some = all;
    some.pixel_count = static_cast<int>(places.size());  // counts entries of the shell order
    launch(add_to_cells, {dim3(hypotheses, ceil_div(places.size(), block_pixels)), cell_threads, 0},
           some, shell_order + places.begin);
  }
}

}  // namespace emc
}  // namespace ff
