#include <nccl.h>

#include <exception>
#include <thread>

#include "comm/sum_channel.hpp"
#include "kernels/core/cuda.hpp"

namespace ff {
namespace {

using ff::check;

void check(ncclResult_t status, const char* action) {
  if (status == ncclSuccess) return;
  throw std::runtime_error(std::string("NCCL failed while ") + action + ": " +
                           ncclGetErrorString(status) +
                           ".\nRun again with NCCL_DEBUG=WARN to see the cause.");
}

/// Sums run on a stream of their own, beside the kernels that compute the next part.
class NcclChannel final : public SumChannel {
 public:
  explicit NcclChannel(MPI_Comm ranks) {
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(ranks, &rank);
    MPI_Comm_size(ranks, &size);
    ncclUniqueId id{};
    if (rank == 0) check(ncclGetUniqueId(&id), "starting");
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, ranks);
    check(ncclCommInitRank(&nccl_, size, id, rank), "connecting the GPUs");

    // At the highest priority a sum gets the next free multiprocessors, not the last.
    int lowest = 0;
    int highest = 0;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "creating a stream");
    check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, highest),
          "creating a stream");
    check(cudaEventCreateWithFlags(&computed_, cudaEventDisableTiming), "creating an event");
  }
  NcclChannel(const NcclChannel&) = delete;
  NcclChannel& operator=(const NcclChannel&) = delete;

  ~NcclChannel() override {
    if (std::uncaught_exceptions() > 0) return;  // it could wait for ranks that never come
    ncclCommDestroy(nccl_);
    cudaEventDestroy(computed_);
    cudaStreamDestroy(stream_);
  }

  void start(const View<float>& values) override {
    check(cudaEventRecord(computed_, compute_stream()), "ordering a sum");
    check(cudaStreamWaitEvent(stream_, computed_), "ordering a sum");
    check(ncclAllReduce(values.data(), values.data(), values.size(), ncclFloat, ncclSum, nccl_,
                        stream_),
          "starting a sum");
  }

  /// Waits on the host, since MPI and NCCL at work together can deadlock. It polls, since after a
  /// failure the stream may never finish.
  void finish() override {
    cudaError_t status = cudaStreamQuery(stream_);
    for (; status == cudaErrorNotReady; status = cudaStreamQuery(stream_)) {
      ncclResult_t failure = ncclSuccess;
      check(ncclCommGetAsyncError(nccl_, &failure), "summing");
      if (failure != ncclSuccess) ncclCommAbort(nccl_);  // ends the kernel that waits
      check(failure, "summing");
      std::this_thread::yield();
    }
    check(status, "summing");
  }

 private:
  ncclComm_t nccl_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t computed_ = nullptr;
};

}  // namespace

std::unique_ptr<SumChannel> open_channel(Cuda, MPI_Comm ranks) {
  return std::make_unique<NcclChannel>(ranks);
}

}  // namespace ff
