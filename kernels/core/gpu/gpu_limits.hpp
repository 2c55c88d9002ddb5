// Lets tests plan and launch kernels as on a smaller GPU than the one at hand.
#pragma once

#include <limits>

namespace ff {

/// The most that the kernels may count on, whatever the GPU has.
struct GpuLimits {
  int block_shared_bytes = std::numeric_limits<int>::max();
  int multiprocessor_shared_bytes = std::numeric_limits<int>::max();
  int multiprocessors = std::numeric_limits<int>::max();
};

/// From the three numbers in that order, such as "65536,65536,40". No text sets no limits. Throws
/// InputError.
GpuLimits parse_gpu_limits(const char* text);

/// From the variable FOURFOLD_TEST_GPU_LIMITS.
const GpuLimits& gpu_limits();

}  // namespace ff
