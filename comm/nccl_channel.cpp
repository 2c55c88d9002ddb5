#include <nccl.h>

#include <exception>
#include <thread>

#include "comm/transport.hpp"
#include "comm/watchdog.hpp"
#include "kernels/core/cuda.hpp"

namespace ff {
namespace {

using ff::check;

void check(ncclResult_t status, const char* action) {
  if (status == ncclSuccess) return;
  throw std::runtime_error(std::string("NCCL failed while ") + action + ": " +
                           ncclGetErrorString(status) +
                           ".\nAnother rank may have died: NCCL_DEBUG=WARN shows the cause. "
                           "Go on with --resume.");
}

/// Sums run on a stream of their own, beside the kernels that compute the next part.
class NcclChannel final : public Channel {
 public:
  explicit NcclChannel(MPI_Comm ranks) {
    MPI_Comm_rank(ranks, &rank_);
    MPI_Comm_size(ranks, &size_);
    ncclUniqueId id{};
    if (rank_ == 0) check(ncclGetUniqueId(&id), "starting");
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, ranks);
    check(ncclCommInitRank(&nccl_, size_, id, rank_), "connecting the GPUs");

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
    const Waiting waiting;
    ncclCommDestroy(nccl_);
    cudaEventDestroy(computed_);
    cudaStreamDestroy(stream_);
  }

  void start(Collective collective, const View<float>& values) override {
    check(cudaEventRecord(computed_, compute_stream()), "ordering a sum");
    check(cudaStreamWaitEvent(stream_, computed_), "ordering a sum");
    float* const all = values.data();
    const Index piece = values.size() / size_;
    float* const own = all + rank_ * piece;
    if (collective == Collective::sum) {
      check(ncclAllReduce(all, all, values.size(), ncclFloat, ncclSum, nccl_, stream_), "summing");
    } else if (collective == Collective::sum_pieces) {
      check(ncclReduceScatter(all, own, piece, ncclFloat, ncclSum, nccl_, stream_), "summing");
    } else {
      check(ncclAllGather(own, all, piece, ncclFloat, nccl_, stream_), "gathering");
    }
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
  int rank_ = 0;
  int size_ = 0;
  ncclComm_t nccl_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t computed_ = nullptr;
};

}  // namespace

std::unique_ptr<Channel> open_channel(Cuda, MPI_Comm ranks) {
  return std::make_unique<NcclChannel>(ranks);
}

}  // namespace ff
