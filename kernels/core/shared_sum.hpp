// Adding to a value that other threads add to as well, on either back end.
#pragma once

#include <atomic>

#include "kernels/core/backend.hpp"

namespace ff {

template <class T>
FF_HD void add_shared(T* sum, T value) {
#ifdef __CUDA_ARCH__
  atomicAdd(sum, value);
#else
  std::atomic_ref<T>(*sum).fetch_add(value, std::memory_order_relaxed);
#endif
}

}  // namespace ff
