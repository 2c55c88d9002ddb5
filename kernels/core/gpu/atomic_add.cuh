// Atomic adds to neighbouring floats. From Hopper on, several are one vector instruction.
#pragma once

#include <cuda_runtime_api.h>

namespace ff {

/// For a value that no other thread adds to meanwhile. An atomic add spares the wait for a load,
/// but would drop what is too small for a normal float.
__device__ inline void add_alone(float* to, float value) {
  if (fabsf(value) < 0x1p-100F) {
    volatile float& uncached = *to;
    if (value != 0) uncached = uncached + value;
  } else {
    atomicAdd(to, value);
  }
}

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
