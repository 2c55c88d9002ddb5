#include "kernels/tomo/slice/plane_packing.cuh"

#include "kernels/core/gpu/reduce.cuh"

namespace ff::tomo {
namespace {

constexpr int threads = 256;

struct TapTable {
  PlaneTaps planes[most_packed_planes];
};

/// PlaneStack::blended for several values, whose loads are in flight together. Value i has the
/// taps_of(i) at position_of(i), and is 0 beyond the line's end.
template <int Count, class Taps, class Position>
__device__ void blend_together(const PlaneStack& stack, int line, Taps taps_of,
                               Position position_of, float (&values)[Count]) {
  int most = 0;
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    values[i] = 0;
    most = max(most, taps_of(i).count);
  }
  const float weight = stack.line_weights == nullptr ? 1 : stack.line_weights[line];
#pragma unroll 1
  for (int tap = 0; tap < most; ++tap) {
    float read[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const bool is_there = tap < taps_of(i).count && position_of(i) < stack.length;
      read[i] = is_there ? stack.at(taps_of(i).first + tap, line, position_of(i)) : 0;
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] += weight * taps_of(i).weight(tap) * read[i];
  }
}

/// Finds each blended plane's largest magnitude, which sets its scale in float16. A warp takes
/// every so many lines of plane blockIdx.y, and ends with one atomicMax on integers, since
/// non-negative floats are ordered like their bits.
__global__ void __launch_bounds__(threads)
    find_peaks(PlaneStack stack, const __grid_constant__ TapTable table, unsigned* peaks) {
  constexpr int together = 8;
  const PlaneTaps taps = table.planes[blockIdx.y];
  float peak = 0;
  for (auto line = static_cast<int>((blockIdx.x * threads + threadIdx.x) / warp_size);
       line < stack.lines; line += static_cast<int>(gridDim.x) * threads / warp_size) {
    for (auto first = static_cast<int>(threadIdx.x % warp_size); first < stack.length;
         first += together * warp_size) {
      float values[together];
      blend_together(
          stack, line, [&](int) { return taps; }, [&](int i) { return first + i * warp_size; },
          values);
      for (const float value : values) peak = fmaxf(peak, fabsf(value));
    }
  }
  peak = across_warp(peak, Larger{});
  if (threadIdx.x % warp_size == 0) atomicMax(&peaks[blockIdx.y], __float_as_uint(peak));
}

/// Blends the source planes, and transposes them to [line, position, plane]. A block takes a
/// stretch of line blockIdx.x. A thread makes one vector of up to 16 bytes. A warp takes a run of
/// positions in up to two vectors, so that it reads and writes whole sectors of memory.
template <class L>
__global__ void __launch_bounds__(threads)
    pack_planes(PlaneStack stack, const __grid_constant__ TapTable table, const unsigned* peaks,
                typename L::Vector* packed) {
  const auto line = static_cast<int>(blockIdx.x);
  const auto position = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const unsigned own = threadIdx.z * blockDim.x + threadIdx.x;
  if (position >= stack.length) return;
  float values[L::vector_planes];
  blend_together(
      stack, line, [&](int i) { return table.planes[own * L::vector_planes + i]; },
      [&](int) { return position; }, values);
  typename L::Vector vector;
#pragma unroll
  for (int i = 0; i < L::vector_planes; ++i) {
    vector.planes[i] = L::half
                           ? values[i] * power_of_two(half_shift(peaks[own * L::vector_planes + i]))
                           : values[i];
  }
  packed[(Index{line} * stack.length + position) * L::vectors + own] = vector;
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
    const dim3 grid(std::min<Index>(ceil_div(stack.lines, threads / warp_size), 64), count);
    find_peaks<<<grid, threads, 0, compute_stream()>>>(stack, table, peaks_.data());
  }
  with_layout(packing, [&]<class L>(L) {
    constexpr int abreast = std::min(L::vectors, 2);
    const dim3 block(abreast, threads / L::vectors, L::vectors / abreast);
    const dim3 grid(stack.lines, ceil_div(stack.length, block.y));
    pack_planes<L><<<grid, block, 0, compute_stream()>>>(
        stack, table, peaks_.data(), reinterpret_cast<typename L::Vector*>(buffer.data()));
  });
  check(cudaGetLastError(), "packing planes");
  return {packing, buffer.data(), stack.lines, stack.length, count, peaks_.data()};
}

}  // namespace ff::tomo
