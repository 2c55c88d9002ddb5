#include "kernels/core/background_copy.hpp"

#include "kernels/core/gpu/cuda.hpp"

namespace ff {
namespace {

struct DownloadQueue {
  cudaStream_t stream = nullptr;
  cudaEvent_t computed = nullptr;
};

const DownloadQueue& download_queue() {
  static const DownloadQueue queue = [] {
    DownloadQueue made;
    ff::check(cudaStreamCreateWithFlags(&made.stream, cudaStreamNonBlocking), "creating a stream");
    ff::check(cudaEventCreateWithFlags(&made.computed, cudaEventDisableTiming),
              "creating an event");
    return made;
  }();
  return queue;
}

}  // namespace

std::shared_ptr<void> lock_pages(Cuda, void* data, Index bytes) {
  check(cudaHostRegister(data, bytes, cudaHostRegisterDefault), "locking host memory");
  return {data, [](void* locked) {
            cudaStreamSynchronize(download_queue().stream);  // after an error, one may be running
            cudaHostUnregister(locked);
          }};
}

void start_download_bytes(Cuda, const void* from, void* to, Index bytes) {
  const DownloadQueue& queue = download_queue();
  check(cudaEventRecord(queue.computed, compute_stream()), "marking a stream");
  check(cudaStreamWaitEvent(queue.stream, queue.computed), "joining streams");
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, queue.stream), "copying");
}

void copy_aside(Cuda, const void* from, void* to, Index bytes) {
  check(cudaSetDevice(selected_gpu()), "selecting a GPU");  // a new thread starts on GPU 0
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread), "copying");
  check(cudaStreamSynchronize(cudaStreamPerThread), "copying");
}

void finish_downloads(Cuda) {
  check(cudaStreamSynchronize(download_queue().stream), "copying to the host");
}

}  // namespace ff
