// sums [plane, 8 outputs] += data [plane, 16 taps] x weights [16 taps, 8 outputs], on tensor cores.
//
// A warp holds the three matrices as the m16n8k16 instruction lays them out. With
// group = lane / 4 and pair = lane % 4, a lane supplies the weights of output `group` for taps
// 2 pair + {0, 1, 8, 9}, and receives outputs 2 pair + {0, 1} for planes group + 8 n.
#pragma once

#include "kernels/tomo/window_staging.cuh"

namespace ff::tomo {

/// Two neighbouring taps' weights, where the first lies `distance` before the tent's peak.
__device__ inline unsigned tent_pair(float distance, float inverse_width = 1) {
  const __half2 pair =
      __floats2half2_rn(tent(distance, inverse_width), tent(distance - 1, inverse_width));
  unsigned bits = 0;
  memcpy(&bits, static_cast<const void*>(&pair), sizeof bits);
  return bits;
}

template <class L>
struct TapData {
  unsigned registers[L::depth / 16][4];

  /// What a lane adds to the address of tap 0 (lanes 0 to 15) or tap 8 (lanes 16 to 31).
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
    for (int tile = 0; tile < L::depth / 16; ++tile) {
      const unsigned(&a)[4] = data.registers[tile];
      float(&c)[4] = values[tile];
#if __CUDA_ARCH__ >= 800
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
#endif
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(low_weights), "r"(high_weights));
    }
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
