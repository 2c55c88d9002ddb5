// Atomic adds to neighbouring floats. From Hopper on, each is one vector instruction.
#pragma once

#include <cuda_runtime_api.h>

namespace ff {

/// `to` is aligned to 8 bytes.
__device__ inline void add_atomically(float* to, float2 value) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  atomicAdd(reinterpret_cast<float2*>(to), value);
#else
  atomicAdd(to, value.x);
  atomicAdd(to + 1, value.y);
#endif
}

/// `to` is aligned to 16 bytes.
__device__ inline void add_atomically(float* to, float4 value) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  atomicAdd(reinterpret_cast<float4*>(to), value);
#else
  add_atomically(to, float2{value.x, value.y});
  add_atomically(to + 2, float2{value.z, value.w});
#endif
}

}  // namespace ff
