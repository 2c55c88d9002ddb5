// Starting hand-tuned kernels.
#pragma once

#include <type_traits>

#include "kernels/core/gpu/cuda.hpp"

namespace ff {

constexpr int warp_size = 32;

struct Launch {
  dim3 blocks;
  int threads;
  int shared_bytes;
};

/// Lets a kernel have that many bytes beside its own shared variables.
void reserve_shared_memory(const void* kernel, int bytes);

/// Queues a kernel. It may take all the shared memory that the GPU allows a block.
template <class... Arguments>
void launch(void (*kernel)(Arguments...), Launch size,
            std::type_identity_t<Arguments>... arguments) {
  reserve_shared_memory(reinterpret_cast<const void*>(kernel), size.shared_bytes);
  kernel<<<size.blocks, size.threads, size.shared_bytes, compute_stream()>>>(arguments...);
  check(cudaGetLastError(), "launching a kernel");
}

/// The block's dynamic shared memory, of Launch::shared_bytes.
template <class T>
__device__ T* shared_memory() {
  extern __shared__ int4 dynamic_shared_memory[];
  return reinterpret_cast<T*>(dynamic_shared_memory);
}

}  // namespace ff
