#include "kernels/core/stream_turns.hpp"

#include <optional>

#include "kernels/core/gpu/cuda.hpp"

namespace ff {
namespace {

class CudaTurns final : public StreamTurns {
 public:
  CudaTurns() {
    ff::check(cudaEventCreateWithFlags(&done_, cudaEventDisableTiming), "creating an event");
  }
  CudaTurns(const CudaTurns&) = delete;
  CudaTurns& operator=(const CudaTurns&) = delete;
  ~CudaTurns() override { cudaEventDestroy(done_); }

  void begin() override {
    cudaStreamCaptureStatus status{};
    ff::check(cudaStreamIsCapturing(compute_stream(), &status), "looking at the stream");
    capturing_ = status != cudaStreamCaptureStatusNone;
    in_a_graph_ = in_a_graph_ || capturing_;
    if (!capturing_) {
      // A handle may stand for another stream on each thread, or later. An id never does.
      unsigned long long id = 0;
      ff::check(cudaStreamGetId(compute_stream(), &id), "looking at the stream");
      if (last_id_ != id)
        ff::check(cudaStreamWaitEvent(compute_stream(), done_), "waiting for a stream");
      last_id_ = id;
    }
    stream_ = compute_stream();
  }

  void end() noexcept override {
    if (!capturing_) cudaEventRecord(done_, stream_);
  }

  std::shared_ptr<void> finish() noexcept override {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    in_a_graph_ ? cudaDeviceSynchronize() : cudaEventSynchronize(done_);
    return {nullptr, [mode](void*) mutable {
              cudaThreadExchangeStreamCaptureMode(&mode);
              cudaGetLastError();  // no later launch may take a failure here for its own
            }};
  }

 private:
  cudaEvent_t done_ = nullptr;
  cudaStream_t stream_ = nullptr;
  std::optional<unsigned long long> last_id_;
  bool capturing_ = false;
  bool in_a_graph_ = false;
};

}  // namespace

std::unique_ptr<StreamTurns> make_turns(Cuda) {
  return std::make_unique<CudaTurns>();
}

}  // namespace ff
