#include "kernels/core/memory.hpp"

#include "kernels/core/executor.hpp"
#include "kernels/core/gpu/cuda.hpp"

namespace ff {

void* try_allocate(Cuda, Index bytes) {
  selected_gpu();  // throws rather than let CUDA allocate on its default GPU
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // the caller reports it; the next launch must not
    return nullptr;
  }
  check(status, "allocating memory");
  return data;
}

void release(Cuda, void* data, const MemoryPool* pool) {
  if (pool == nullptr) return void(cudaFree(data));
  if (Executor::current().device() == Device::cuda) cudaStreamSynchronize(compute_stream());
  pool->release(data);
}

void copy_bytes(Cuda, const void* from, void* to, Index bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, compute_stream()), "copying");
}

void zero_bytes(Cuda, void* data, Index bytes) {
  check(cudaMemsetAsync(data, 0, bytes, compute_stream()), "clearing memory");
}

Device locate(Cuda, const void* data) {
  cudaPointerAttributes place{};
  check(cudaPointerGetAttributes(&place, data), "asking where an array is");
  if (place.type == cudaMemoryTypeManaged) return Device::cuda;
  if (place.type != cudaMemoryTypeDevice) return Device::cpu;
  if (place.device == selected_gpu()) return Device::cuda;
  throw InputError("an array is on GPU " + std::to_string(place.device) +
                   ", but the work runs on GPU " + std::to_string(selected_gpu()) +
                   ".\nCopy it there.");
}

}  // namespace ff
