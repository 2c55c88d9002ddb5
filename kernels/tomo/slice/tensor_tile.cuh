// sums [plane, 8 outputs] += data [plane, 16 taps] x weights [16 taps, 8 outputs], on tensor cores.
//
// A warp holds the three matrices as the m16n8k16 instruction lays them out. With
// group = lane / 4 and pair = lane % 4, a lane supplies the weights of output `group` for taps
// 2 pair + {0, 1, 8, 9}, and receives outputs 2 pair + {0, 1} for planes group + 8 n.
#pragma once

#include "kernels/core/gpu/tensor_core.cuh"
#include "kernels/tomo/slice/window_staging.cuh"

namespace ff::tomo {

/// Two neighbouring taps' weights, where the first lies `distance` before the tent's peak.
__device__ inline unsigned tent_pair(float distance, float inverse_width = 1) {
  return bits_of(
      __floats2half2_rn(tent(distance, inverse_width), tent(distance - 1, inverse_width)));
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
      unsigned(&r)[4] = registers[tile];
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

  /// Calls write(plane, output, sum) for this lane's sums, with the packing's scale undone.
  template <class Write>
  __device__ void store(const PackedPlanes& packed, int lane, Write write) const {
#pragma unroll
    for (int eighth = 0; eighth < L::depth / 8; ++eighth) {
      const int plane = 8 * eighth + lane / 4;
      if (plane >= packed.count) continue;
      const float scale = power_of_two(-half_shift(packed.peaks[plane]));
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        write(plane, 2 * (lane % 4) + i, scale * values[eighth / 2][eighth % 2 * 2 + i]);
      }
    }
  }
};

}  // namespace ff::tomo
