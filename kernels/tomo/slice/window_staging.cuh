// Both CUDA slice projectors loop over *steps*: lines of voxels forward, and views back. At each
// step a block needs only a short stretch of one packed line, its *window*. This file streams the
// windows through shared memory, double-buffered. A *slot* holds one window, and a *stage* is the
// slots that are filled and read between two barriers.
#pragma once

#include "kernels/core/gpu/async_copy.cuh"
#include "kernels/tomo/slice/plane_packing.cuh"

namespace ff::tomo {

constexpr int block_warps = 16;
constexpr int block_threads = block_warps * warp_size;
constexpr int most_stage_steps = 32;
constexpr int most_slots = 2 * most_stage_steps;

/// Shared memory holds two stages of windows: one is filled while the other is read.
struct Staging {
  int steps;       ///< per stage; a power of two, or 0 where the windows do not fit
  int slot_bytes;  ///< room for one window

  [[nodiscard]] FF_HD int bytes() const { return 2 * steps * slot_bytes; }
};

/// The shared memory that a block may give to windows, beside its kernel's small tables.
inline int window_memory() {
  return gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - 9 * 1024;
}

/// A tensor-core block has a multiprocessor to itself; float32 blocks leave room for a second.
inline Staging plan_staging(Packing packing, int window) {
  const auto slot_bytes = static_cast<int>(ceil_div(Index{window} * packing.pitch(), 16) * 16);
  const int memory = window_memory();
  Staging staging{most_stage_steps, slot_bytes};
  while (staging.steps > 1 && staging.bytes() > (packing.half ? memory : memory / 2 - 4096)) {
    staging.steps /= 2;
  }
  if (staging.bytes() > memory) staging.steps = 0;
  return staging;
}

template <class... Arguments>
void launch_staged(void (*kernel)(Staging, Arguments...), dim3 grid, Staging staging,
                   std::type_identity_t<Arguments>... arguments) {
  launch(kernel, {grid, block_threads, staging.bytes()}, staging, arguments...);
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

/// Calls fill(step, slot, crew) to start the copy of each window, and consume(first step, first
/// slot) for each stage that has arrived. Stages are always whole, so in the last one both must
/// cope with steps beyond `steps`.
template <class Fill, class Consume>
__device__ void stream_windows(Staging staging, int steps, Fill fill, Consume consume) {
  // Taps of weight 0 may read beyond what was copied, and must not find NaN there.
  for (int i = static_cast<int>(threadIdx.x); i < staging.bytes() / 16; i += block_threads) {
    shared_memory<int4>()[i] = {};
  }
  __syncthreads();

  const int crews = min(staging.steps, block_warps);
  const int crew_size = block_threads / crews;
  const int own_crew = static_cast<int>(threadIdx.x) / crew_size;
  const Crew crew{static_cast<int>(threadIdx.x) % crew_size, crew_size};
  const auto request = [&](int first_step, int first_slot) {
    for (int i = own_crew; i < staging.steps; i += crews)
      fill(first_step + i, first_slot + i, crew);
  };

  request(0, 0);
  for (int step = 0, slot = 0; step < steps; step += staging.steps, slot ^= staging.steps) {
    finish_copies();
    if (step + staging.steps < steps) request(step + staging.steps, slot ^ staging.steps);
    consume(step, slot);
  }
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
