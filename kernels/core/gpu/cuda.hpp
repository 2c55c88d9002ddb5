// What every file that calls the CUDA runtime needs.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace ff {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA failed while ") + action + ": " +
                           cudaGetErrorString(status));
}

/// The stream of this thread's executor, on which all its kernels and copies are queued.
cudaStream_t compute_stream();

/// The GPU of this thread's executor.
int selected_gpu();

/// An attribute of the selected GPU.
int gpu_attribute(cudaDeviceAttr attribute);

}  // namespace ff
