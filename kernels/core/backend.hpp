// Choosing between the CPU and the CUDA version of a kernel.
#pragma once

#include <cstdint>

#include "kernels/core/error.hpp"

/// FF_HD marks arithmetic that both back ends compile, and FF_KERNEL such arithmetic that only a
/// kernel may call.
#ifdef __CUDACC__
#define FF_HD __host__ __device__
#define FF_KERNEL __device__
#else
#define FF_HD
#define FF_KERNEL
#endif

namespace ff {

/// Where an array lives and its kernels run. `cuda` is the GPU of this thread's Executor.
enum class Device : std::uint8_t { cpu, cuda };

struct Cpu {};
struct Cuda {};

/// Calls work(Cpu{}) or work(Cuda{}). A build without CUDA never names the Cuda overloads, so they
/// need no stubs.
template <class Work>
decltype(auto) dispatch(Device device, Work&& work) {
#if FOURFOLD_WITH_CUDA
  if (device == Device::cuda) return work(Cuda{});
#endif
  ensure(device == Device::cpu, "this build has no CUDA");
  return work(Cpu{});
}

}  // namespace ff
