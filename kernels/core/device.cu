#include "kernels/core/device.hpp"

#include <algorithm>

#include "kernels/core/gpu/cuda.hpp"
#include "kernels/core/gpu/gpu_checks.hpp"
#include "kernels/core/gpu/gpu_limits.hpp"

namespace ff {

int gpu_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, selected_gpu()), "asking for the GPU's limits");
  const GpuLimits& limits = gpu_limits();
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin)
    return std::min(value, limits.block_shared_bytes);
  if (attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor)
    return std::min(value, limits.multiprocessor_shared_bytes);
  if (attribute == cudaDevAttrMultiProcessorCount) return std::min(value, limits.multiprocessors);
  return value;
}

GpuCensus count_gpus(Cuda) {
  if (std::string failure = cuda_failure(Cuda{}); !failure.empty()) return {0, std::move(failure)};
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return {0, "no NVIDIA driver"};
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return {0, cudaGetErrorString(status)};
  return {count, ""};
}

GpuIdentity identify_gpu(Cuda, int number) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, number), "asking for the GPU's name");
  char bus[32] = {};
  check(cudaDeviceGetPCIBusId(bus, sizeof bus, number), "asking for the GPU's bus");
  return {properties.name, std::string(properties.uuid.bytes, sizeof properties.uuid.bytes), bus};
}

std::string cuda_build(Cuda) {
  return std::to_string(CUDART_VERSION / 1000) + "." + std::to_string(CUDART_VERSION % 1000 / 10) +
         ", architectures " FOURFOLD_CUDA_ARCHITECTURES;
}

void synchronize(Cuda) {
  check(cudaStreamSynchronize(compute_stream()), "running kernels");
}

Index free_memory(Cuda) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for free memory");
  return static_cast<Index>(free);
}

}  // namespace ff
