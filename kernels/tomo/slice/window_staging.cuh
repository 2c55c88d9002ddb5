// Both CUDA slice projectors loop over *steps*: lines of voxels forward, and views back. At each
// step a block needs only a short stretch of one packed line, its *window*. This file streams the
// windows through shared memory. A *slot* holds one window, and a *stage* is the slots that are
// filled together (see stage_ring.cuh).
#pragma once

#include "kernels/core/gpu/stage_ring.cuh"
#include "kernels/tomo/slice/plane_packing.cuh"

namespace ff::tomo {

constexpr int block_warps = 16;
constexpr int block_threads = block_warps * warp_size;
constexpr int most_slots = 64;

/// Only the tensor cores' layouts have positions of a size that the copy engine takes.
template <class L>
using RingFor = std::conditional_t<L::half, BoxRing, BarrierRing>;

/// A box has a multiple of this many positions, which keeps the next one aligned.
constexpr int box_positions = 8;

struct Staging {
  int steps;       ///< per stage; a power of two
  int slot_bytes;  ///< room for one window
  int places;      ///< for stages

  /// The longest stages of which `memory` bytes hold that many.
  FF_HD static Staging within(int memory, int slot_bytes, int places,
                              int most_steps = most_slots / 2) {
    const int slots = memory / slot_bytes < most_slots ? memory / slot_bytes : most_slots;
    int steps = most_steps;
    while (steps > 1 && steps * places > slots) steps /= 2;
    return {steps, slot_bytes, slots / steps};
  }
};

/// The shared memory that a block may give to windows, beside its kernel's small tables.
inline int window_memory() {
  return gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 10 * 1024;
}

/// A tensor-core block has a multiprocessor to itself; float32 blocks leave room for a second.
inline int staging_memory(Packing packing, int slot_bytes) {
  const int all = window_memory();
  return packing.half ? all : std::min(all, std::max(all / 2 - 4096, 2 * slot_bytes));
}

/// For windows of that many positions, which the copy engine brings in boxes of `box`.
FF_HD inline int slot_bytes_for(int positions, int box, int pitch) {
  return ((positions + box - 1) / box * box * pitch + 15) / 16 * 16;
}

/// Boxes of the packed planes' lines, or with `across` of one position of all lines. A box reaches
/// beyond the planes, so that its positions lie a pitch apart.
inline BoxSource boxes_of(const PackedPlanes& packed, bool across, int positions) {
  if (!packed.packing.half) return {};
  const Index position = packed.packing.bytes();
  const Index line = position * packed.length;
  return {across ? LayeredLines{packed.data, position, packed.lines, packed.length, line, position}
                 : LayeredLines{packed.data, position, packed.length, packed.lines, position, line},
          packed.packing.pitch(), positions};
}

/// The threads that copy one window together: one or more whole warps.
struct Crew {
  int member;
  int size;
};

/// Starts to copy positions first, ..., first + count - 1 of a line. Those outside it become 0.
template <class L>
__device__ void copy_window(const char* line, Index stride, int length, int first, int count,
                            char* window, Crew crew) {
  const int offset = crew.member % L::vectors * L::vector_bytes;
  const int advance = crew.size / L::vectors;
  int i = crew.member / L::vectors;
  const char* source = line + (first + i) * stride + offset;
  char* target = window + i * L::pitch + offset;
  for (; i < count; i += advance, source += advance * stride, target += advance * L::pitch) {
    const bool inside = static_cast<unsigned>(first + i) < static_cast<unsigned>(length);
    using Vector = typename L::Vector;
    start_copy(reinterpret_cast<const Vector*>(source), inside, reinterpret_cast<Vector*>(target));
  }
}

/// Calls fill(step, slot, crew, copies) to start the copy of each window, and consume(first step,
/// first slot) for each stage that has arrived. Stages are always whole, so in the last one both
/// must cope with steps beyond `steps`.
template <class L, class Fill, class Consume>
__device__ void stream_windows(Staging staging, int steps, Fill fill, Consume consume) {
  using Ring = RingFor<L>;
  const auto thread = static_cast<int>(threadIdx.x);
  const int places = min(staging.places, Ring::most_places);
  // Taps of weight 0 may read beyond what was copied, and must not find NaN there.
  for (int i = thread; i < places * staging.steps * staging.slot_bytes / 16; i += block_threads)
    reinterpret_cast<int4*>(box_memory())[i] = {};
  __shared__ typename Ring::Shared barriers;
  const int crews = min(staging.steps, block_warps);
  Ring ring(barriers, crews);
  ring.stream((steps + staging.steps - 1) / staging.steps, places,
              [&]<class Copies>(int stage, int place, Copies& copies) {
                const auto fill_slots = [&](int first, Crew crew) {
                  for (int i = first; i < staging.steps; i += crews)
                    fill(stage * staging.steps + i, place * staging.steps + i, crew, copies);
                };
                if constexpr (Copies::of_boxes) {
                  fill_slots(copies.filler(), {thread % warp_size, warp_size});
                } else {
                  const int size = block_threads / crews;
                  fill_slots(thread >> (__ffs(size) - 1), {thread & (size - 1), size});
                }
              },
              [&](int stage, int place) { consume(stage * staging.steps, place * staging.steps); });
}

/// sums += weight x the float32 planes of one staged position.
template <class L>
__device__ void add_position(float weight, const char* position, float (&sums)[L::depth]) {
#pragma unroll
  for (int v = 0; v < L::vectors; ++v) {
    const typename L::Vector vector = reinterpret_cast<const typename L::Vector*>(position)[v];
#pragma unroll
    for (int i = 0; i < L::vector_planes; ++i) {
      sums[v * L::vector_planes + i] += weight * vector.planes[i];
    }
  }
}

struct Floor {
  int index;
  float value;
};

/// floor(position) as an int and as a float, for 0 <= position < 2^23. Adding 2^23 leaves it in the
/// mantissa, which avoids the slow conversion instructions.
__device__ inline Floor floor_of(float position) {
  const float shifted = __fadd_rd(position, 0x1p23F);
  return {__float_as_int(shifted) & 0x7FFFFF, shifted - 0x1p23F};
}

}  // namespace ff::tomo
