// The processors that this process can use.
#pragma once

#include <string>

#include "kernels/core/backend.hpp"
#include "kernels/core/shape.hpp"

namespace ff {

struct GpuCensus {
  int count = 0;
  std::string why_none;  ///< set where count is 0
};

struct GpuIdentity {
  std::string name;
  std::string uuid;  ///< the same in every process, whatever number the GPU has there
  std::string bus;   ///< its PCI address, which the MIG slices of one card share
};

GpuCensus count_gpus();

GpuIdentity identify_gpu(int number);

/// The CUDA toolkit's version and the compiled architectures, or "none".
std::string cuda_build();

/// Waits until the queued kernels have finished.
void synchronize(Device device);

/// Bytes that could be allocated now: on the CPU, within the node's and the job's limits.
Index free_memory(Device device);

int cpu_threads();

/// Gives this process its part of the cores that it may run on, where `processes` compete for
/// them. OMP_NUM_THREADS overrides this.
void share_cores(int processes);

/// Equal for processes of one node that may run on the same cores.
std::string core_set();

GpuCensus count_gpus(Cuda);
GpuIdentity identify_gpu(Cuda, int number);
std::string cuda_build(Cuda);
void synchronize(Cuda);
Index free_memory(Cuda);

}  // namespace ff
