#include "kernels/core/gpu/gpu_checks.hpp"

#include "kernels/core/gpu/cuda.hpp"

namespace ff {
namespace {

__global__ void do_nothing() {}

}  // namespace

std::string cuda_failure(Cuda) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess || status == cudaErrorNoDevice) return {};
  // A missing driver gives the same error as an old one, but has no version.
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return status == cudaErrorInsufficientDriver && driver == 0 ? "" : cudaGetErrorString(status);
}

GpuTrial try_gpu(Cuda) {
  const int capability = 10 * gpu_attribute(cudaDevAttrComputeCapabilityMajor) +
                         gpu_attribute(cudaDevAttrComputeCapabilityMinor);
  do_nothing<<<1, 1, 0, compute_stream()>>>();
  cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) status = cudaStreamSynchronize(compute_stream());
  // These two are not the build's fault, but that of other processes on the GPU.
  if (status == cudaErrorMemoryAllocation || status == cudaErrorDevicesUnavailable)
    check(status, "starting");
  return {capability, status == cudaSuccess ? "" : cudaGetErrorString(status),
          status == cudaErrorUnsupportedPtxVersion};
}

}  // namespace ff
