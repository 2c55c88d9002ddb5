// Whether CUDA, and the GPU that it offers, can be used.
#pragma once

#include <string>

#include "kernels/core/backend.hpp"

namespace ff {

/// Why CUDA does not start. It is empty where it does, and where the machine or the build simply
/// has no GPU, driver or CUDA.
std::string cuda_failure();

/// The compute capability that the kernels need, as 10 major + minor.
constexpr int least_capability = 75;

struct GpuTrial {
  int capability = 0;   ///< 10 major + minor
  std::string failure;  ///< in CUDA's words; empty where the kernel ran
  bool needs_newer_driver = false;
};

/// Runs one kernel of this build on the selected GPU.
GpuTrial try_gpu();

std::string cuda_failure(Cuda);
GpuTrial try_gpu(Cuda);

}  // namespace ff
