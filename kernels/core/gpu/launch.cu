#include <map>
#include <mutex>

#include "kernels/core/gpu/gpu_limits.hpp"
#include "kernels/core/gpu/launch.cuh"

namespace ff {

void reserve_shared_memory(const void* kernel, int bytes) {
  // The real GPU would grant more than FOURFOLD_TEST_GPU_LIMITS allows, so refuse here, as the
  // smaller card would.
  const int limit = gpu_limits().block_shared_bytes;
  if (limit < GpuLimits{}.block_shared_bytes) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "asking for a kernel's needs");
    const auto needed = static_cast<int>(attributes.sharedSizeBytes) + bytes;
    if (needed > limit) {
      throw std::logic_error("a kernel needs " + std::to_string(needed) +
                             " bytes of shared memory, and FOURFOLD_TEST_GPU_LIMITS allows " +
                             std::to_string(limit));
    }
  }
  // The allowance belongs to the kernel and not to the launch, so it only ever grows: another
  // thread may be about to launch the same kernel with more.
  static std::mutex allowances_lock;
  static std::map<std::pair<int, const void*>, int> allowances;  // by GPU and kernel
  const std::scoped_lock lock(allowances_lock);
  int& allowed = allowances[{selected_gpu(), kernel}];
  if (bytes <= allowed) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "reserving shared memory");
  allowed = bytes;
}

}  // namespace ff
