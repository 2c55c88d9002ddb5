// sums [plane, 8 outputs] += data [plane, 16 taps] x weights [16 taps, 8 outputs], on tensor cores.
//
// A warp holds the three matrices as the m16n8k16 instruction lays them out. With
// group = lane / 4 and pair = lane % 4, a lane supplies the weights of output `group` for taps
// 2 pair + {0, 1, 8, 9}, and receives outputs 2 pair + {0, 1} for planes group + 8 n.
#pragma once

#include "kernels/core/gpu/tensor_core.cuh"
#include "kernels/tomo/slice/window_staging.cuh"

namespace ff::tomo {

/// Two taps' weights, from their distances to the tent's peak as fractions of its half-width.
__device__ inline unsigned tent_pair(float first, float second) {
  return bits_of(__hsub2_sat(__float2half2_rn(1), __habs2(__floats2half2_rn(first, second))));
}

/// The data operand: 16 taps of all planes, which a warp loads from a window in shared memory.
template <class L>
struct TapData {
  unsigned registers[L::depth / 16][4];

  /// A lane's byte offset for ldmatrix, from the address of tap 0 (lanes 0 to 15) or of tap 8
  /// (lanes 16 to 31).
  __device__ static int lane_offset(int lane) { return lane % 8 * L::pitch + lane / 8 % 2 * 16; }

  __device__ explicit TapData(unsigned lane_address) {
#pragma unroll
    for (int tile = 0; tile < L::depth / 16; ++tile) {
      unsigned (&r)[4] = registers[tile];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                   : "r"(lane_address + tile * 32));
    }
  }
};

template <class L>
struct TileSums {
  float values[L::depth / 16][4] = {};

  __device__ void add(const TapData<L>& data, unsigned low_weights, unsigned high_weights) {
#pragma unroll
    for (int tile = 0; tile < L::depth / 16; ++tile)
      add_product(data.registers[tile], low_weights, high_weights, values[tile]);
  }
};

/// Passes the block's sums through its windows' memory, 16 planes at a time, so that each thread
/// gets one of the 512 outputs and they can be written in whole lines. owner(product, output) is
/// the thread of a warp's output, and the next thread has the odd one after it. Each calls
/// write(plane, sum), with the packing's scale undone. It starts with a barrier.
template <class L, int Products, class Owner, class Write>
__device__ void hand_out(const TileSums<L> (&sums)[Products], const PackedPlanes& packed,
                         Owner owner, Write write) {
  constexpr int pitch = block_threads + 8;  // no bank conflicts
  auto* const planes = reinterpret_cast<float*>(box_memory());
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
#pragma unroll
  for (int first = 0; first < L::depth; first += 16) {
    __syncthreads();
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int plane = 8 * half + lane / 4;
      const float scale = power_of_two(-half_shift(packed.peaks[first + plane]));
#pragma unroll
      for (int product = 0; product < Products; ++product) {
        const float* const pair = sums[product].values[first / 16] + 2 * half;
        *reinterpret_cast<float2*>(planes + plane * pitch + owner(product, lane % 4 * 2)) = {
            scale * pair[0], scale * pair[1]};
      }
    }
    __syncthreads();
#pragma unroll 8
    for (int plane = 0; plane < min(16, packed.count - first); ++plane)
      write(first + plane, planes[plane * pitch + threadIdx.x]);
  }
}

}  // namespace ff::tomo
