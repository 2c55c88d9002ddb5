// Asynchronous copies from global to shared memory. Before Ampere they are plain loads and stores.
#pragma once

#include "kernels/core/gpu/launch.cuh"

namespace ff {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Starts to copy a vector of 4, 8 or 16 bytes. Unless it is `present`, it is not read, and the
/// target becomes 0.
template <class Vector>
__device__ void start_copy(const Vector* source, bool present, Vector* target) {
#if __CUDA_ARCH__ >= 800
  const int bytes = present ? sizeof(Vector) : 0;
  if constexpr (sizeof(Vector) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(target)),
                 "l"(source), "r"(bytes));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(shared_address(target)),
                 "l"(source), "r"(bytes), "n"(sizeof(Vector)));
  }
#else
  *target = present ? *source : Vector{};
#endif
}

/// Waits for the copies of all lanes in the warp.
__device__ inline void finish_warp_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncwarp();
}

/// Waits for the copies of all threads in the block. It is also a barrier.
__device__ inline void finish_copies() {
  finish_warp_copies();
  __syncthreads();
}

}  // namespace ff
