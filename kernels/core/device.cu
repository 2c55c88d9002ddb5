#include "kernels/core/device.hpp"

#include <algorithm>
#include <cstdlib>

#include "kernels/core/gpu/cuda.hpp"
#include "kernels/core/gpu/gpu_checks.hpp"
#include "kernels/core/gpu/gpu_limits.hpp"

namespace ff {
namespace {

int gpu_number = 0;

}  // namespace

int selected_gpu() {
  return gpu_number;
}

cudaStream_t compute_stream() {
  static auto* const stream = [] {
    cudaStream_t created = nullptr;
    check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "creating a stream");
    return created;
  }();
  return stream;
}

int gpu_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, gpu_number), "asking for the GPU's limits");
  const GpuLimits& limits = gpu_limits();
  if (attribute == cudaDevAttrMaxSharedMemoryPerBlockOptin)
    return std::min(value, limits.block_shared_bytes);
  if (attribute == cudaDevAttrMaxSharedMemoryPerMultiprocessor)
    return std::min(value, limits.multiprocessor_shared_bytes);
  if (attribute == cudaDevAttrMultiProcessorCount) return std::min(value, limits.multiprocessors);
  return value;
}

GpuCensus count_gpus(Cuda) {
  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);  // number the GPUs as SLURM and nvidia-smi do
  if (std::string failure = cuda_failure(Cuda{}); !failure.empty()) return {0, std::move(failure)};
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return {0, "no NVIDIA driver"};
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return {0, cudaGetErrorString(status)};
  return {count, ""};
}

GpuIdentity select_gpu(Cuda, int number) {
  check(cudaSetDevice(number), "selecting a GPU");
  gpu_number = number;
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, number), "asking for the GPU's name");
  return {properties.name, std::string(properties.uuid.bytes, sizeof properties.uuid.bytes)};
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
