#include "kernels/tomo/slice/plane_packing.cuh"

#include "kernels/core/gpu/launch.cuh"

namespace ff::tomo {
namespace {

constexpr int threads = 256;

struct TapTable {
  PlaneTaps planes[most_packed_planes];
};

/// Finds each blended plane's largest magnitude, which sets its scale in float16. A block takes
/// every gridDim.x-th line of plane blockIdx.y, with its threads along the line. Each warp ends
/// with one atomicMax on integers, since non-negative floats are ordered like their bits.
__global__ void __launch_bounds__(threads)
    find_peaks(PlaneStack stack, TapTable table, unsigned* peaks) {
  const PlaneTaps taps = table.planes[blockIdx.y];
  float peak = 0;
  for (int line = static_cast<int>(blockIdx.x); line < stack.lines;
       line += static_cast<int>(gridDim.x)) {
    for (int position = static_cast<int>(threadIdx.x); position < stack.length;
         position += threads) {
      peak = fmaxf(peak, fabsf(stack.blended(taps, line, position)));
    }
  }
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    peak = fmaxf(peak, __shfl_down_sync(~0U, peak, distance));
  }
  if (threadIdx.x % warp_size == 0) atomicMax(&peaks[blockIdx.y], __float_as_uint(peak));
}

/// Blends the source planes, and transposes them to [line, position, plane]. A block takes a
/// stretch of line blockIdx.x. A thread makes one vector of up to 16 bytes: threadIdx.x picks the
/// position, so that reads coalesce, and threadIdx.y the vector's planes.
template <class L>
__global__ void __launch_bounds__(threads)
    pack_planes(PlaneStack stack, TapTable table, const unsigned* peaks,
                typename L::Vector* packed) {
  const auto line = static_cast<int>(blockIdx.x);
  const auto position = static_cast<int>(blockIdx.y * blockDim.x + threadIdx.x);
  if (position >= stack.length) return;
  typename L::Vector vector;
#pragma unroll
  for (int i = 0; i < L::vector_planes; ++i) {
    const unsigned plane = threadIdx.y * L::vector_planes + i;
    const float value = stack.blended(table.planes[plane], line, position);
    vector.planes[i] = L::half ? value * power_of_two(half_shift(peaks[plane])) : value;
  }
  packed[(Index{line} * stack.length + position) * L::vectors + threadIdx.y] = vector;
}

}  // namespace

PlanePacker::PlanePacker(Workspace workspace, Index bytes)
    : workspace_(std::move(workspace)), bytes_(bytes), peaks_({most_packed_planes}, Device::cuda) {
  workspace_.room<char>(bytes_, Device::cuda);
}

PackedPlanes PlanePacker::pack(const PlaneStack& stack, PlaneBlend blend, Range planes,
                               Packing packing) {
  const View<char> buffer = workspace_.room<char>(bytes_, Device::cuda);
  ensure(Index{stack.lines} * stack.length * packing.bytes() <= buffer.bytes(),
         "the packed planes must fit in their buffer");
  const auto count = static_cast<int>(std::min<Index>(packing.depth, planes.size()));
  TapTable table{};
  for (int plane = 0; plane < count; ++plane) {
    table.planes[plane] = plane_taps(blend, planes.begin + plane, stack.planes);
  }
  if (packing.half) {
    zero_bytes(peaks_.data(), Device::cuda, peaks_.bytes());
    const dim3 grid(std::min(stack.lines, 128), count);
    find_peaks<<<grid, threads, 0, compute_stream()>>>(stack, table, peaks_.data());
  }
  with_layout(packing, [&]<class L>(L) {
    const dim3 block(threads / L::vectors, L::vectors);
    const dim3 grid(stack.lines, ceil_div(stack.length, block.x));
    pack_planes<L><<<grid, block, 0, compute_stream()>>>(
        stack, table, peaks_.data(), reinterpret_cast<typename L::Vector*>(buffer.data()));
  });
  check(cudaGetLastError(), "packing planes");
  return {packing, buffer.data(), stack.lines, stack.length, count, peaks_.data()};
}

}  // namespace ff::tomo
