#include "kernels/core/executor.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include "kernels/core/gpu/cuda.hpp"

namespace ff {
namespace {

/// The program is not linked to the driver, so that it starts where there is none.
template <class Function>
Function* driver_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name));
}

}  // namespace

// The runtime reports GPU 0 for a thread that has none, and going back to that would start a
// context of several hundred MB there. So it is the driver's context that is saved and restored.
std::shared_ptr<void> select_gpu(Cuda, int number) {
  static auto* const get_context = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  static auto* const set_context = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  CUcontext earlier = nullptr;
  get_context(&earlier);
  cudaSetDevice(number);
  return {earlier, [](CUcontext context) {
            if (context != nullptr) set_context(context);
          }};
}

std::shared_ptr<void> make_stream(Cuda) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "starting on the GPU");
  return {stream, cudaStreamDestroy};
}

int selected_gpu() {
  const int number = Executor::current().gpu();
  ensure(number >= 0, "work on a GPU needs the scope of an executor that has one");
  return number;
}

cudaStream_t compute_stream() {
  selected_gpu();
  return static_cast<cudaStream_t>(Executor::current().stream());
}

}  // namespace ff
