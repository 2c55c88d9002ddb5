#include "kernels/core/background_copy.hpp"

#include "kernels/core/executor.hpp"
#include "kernels/core/gpu/cuda.hpp"

namespace ff {
namespace {

/// A second stream, and the event by which it waits for the kernels on the first.
struct DownloadQueue {
  DownloadQueue() {
    ff::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    ff::check(cudaEventCreateWithFlags(&computed, cudaEventDisableTiming), "creating an event");
  }
  DownloadQueue(const DownloadQueue&) = delete;
  DownloadQueue& operator=(const DownloadQueue&) = delete;

  ~DownloadQueue() {
    cudaEventDestroy(computed);
    cudaStreamDestroy(stream);
  }

  cudaStream_t stream = nullptr;
  cudaEvent_t computed = nullptr;
};

const DownloadQueue& download_queue() {
  return Executor::current().resource<DownloadQueue>();
}

}  // namespace

std::shared_ptr<void> lock_pages(Cuda, void* data, Index bytes) {
  check(cudaHostRegister(data, bytes, cudaHostRegisterDefault), "locking host memory");
  return {data, [owner = Executor::current(), downloads = download_queue().stream](void* locked) {
            cudaStreamSynchronize(downloads);  // after an error, one may be running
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
  selected_gpu();  // without a scope, a new thread would copy through GPU 0
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread), "copying");
  check(cudaStreamSynchronize(cudaStreamPerThread), "copying");
}

void finish_downloads(Cuda) {
  check(cudaStreamSynchronize(download_queue().stream), "copying to the host");
}

}  // namespace ff
