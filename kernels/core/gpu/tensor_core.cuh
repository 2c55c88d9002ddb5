// A warp's matrix multiply-add (mma) on tensor cores. A "half" is a float16 value.
#pragma once

#include <cuda_fp16.h>

namespace ff {

/// Two halves, as registers and texels hold them.
__device__ inline unsigned bits_of(__half2 pair) {
  unsigned bits = 0;
  memcpy(&bits, static_cast<const void*>(&pair), sizeof bits);
  return bits;
}

__device__ inline __half2 pair_of(unsigned bits) {
  __half2 pair;
  memcpy(static_cast<void*>(&pair), &bits, sizeof bits);
  return pair;
}

/// c [16, 8] += a [16, 16] b [16, 8], with a and b in half precision. With g = lane / 4 and
/// p = 2 (lane % 4), a lane holds c at (g, p), (g, p + 1), (g + 8, p) and (g + 8, p + 1); the pairs
/// of a that start at (g, p), (g + 8, p), (g, p + 8) and (g + 8, p + 8); and those of b at (p, g)
/// and (p + 8, g).
__device__ inline void add_product(const unsigned (&a)[4], unsigned b_low, unsigned b_high,
                                   float (&c)[4]) {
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
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_low), "r"(b_high));
}

}  // namespace ff
