#include <nccl.h>

#include <exception>
#include <thread>
#include <tuple>

#include "comm/mpi/mpi_transport.hpp"
#include "comm/waiting.hpp"
#include "kernels/core/gpu/cuda.hpp"

namespace ff {
namespace {

using ff::check;

/// NCCL's codes say little, so this adds the last warning that it has noted.
std::runtime_error nccl_error(ncclResult_t status, const char* action) {
  const std::string detail = ncclGetLastError(nullptr);
  return std::runtime_error(
      std::string("NCCL failed while ") + action + ": " + ncclGetErrorString(status) + ".\n" +
      (detail.empty() ? "" : "It says: " + detail + "\n") +
      "Another rank may have died, the network may be unreachable, or the GPU's memory may be "
      "full.\nNCCL_DEBUG=WARN shows more. Go on with --resume, and with a --memory-limit if memory "
      "ran out.");
}

void check(ncclResult_t status, const char* action) {
  if (status != ncclSuccess) throw nccl_error(status, action);
}

/// Exchanges run on a stream of their own, beside the kernels that compute the next part.
class NcclChannel final : public Channel {
 public:
  explicit NcclChannel(MPI_Comm ranks) {
    MPI_Comm_rank(ranks, &rank_);
    MPI_Comm_size(ranks, &size_);
    ncclUniqueId id{};
    if (rank_ == 0) check(ncclGetUniqueId(&id), "starting");
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, ranks);
    complete(ncclCommInitRank(&nccl_, size_, id, rank_), "connecting the GPUs");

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
    follow_kernels();
    float* const all = values.data();
    const Index piece = values.size() / size_;
    float* const own = all + rank_ * piece;
    if (collective == Collective::allreduce) {
      complete(ncclAllReduce(all, all, values.size(), ncclFloat, ncclSum, nccl_, stream_),
               "summing");
    } else if (collective == Collective::reduce_scatter) {
      complete(ncclReduceScatter(all, own, piece, ncclFloat, ncclSum, nccl_, stream_), "summing");
    } else {
      complete(ncclAllGather(own, all, piece, ncclFloat, nccl_, stream_), "gathering");
    }
  }

  void start(const std::vector<Message>& sent, const std::vector<Message>& received) override {
    follow_kernels();
    constexpr const char* action = "exchanging with neighbours";
    check(ncclGroupStart(), action);
    for (const auto& [peer, values] : sent)
      check(ncclSend(values.data(), values.size(), ncclFloat, peer, nccl_, stream_), action);
    for (const auto& [peer, values] : received)
      check(ncclRecv(values.data(), values.size(), ncclFloat, peer, nccl_, stream_), action);
    complete(ncclGroupEnd(), action);
  }

  /// Waits on the host, since MPI and NCCL at work together can deadlock. It polls, since after a
  /// failure the stream may never finish.
  void finish() override {
    cudaError_t status = cudaStreamQuery(stream_);
    for (; status == cudaErrorNotReady; status = cudaStreamQuery(stream_)) {
      std::ignore = is_busy("summing");
      std::this_thread::yield();
    }
    check(status, "summing");
  }

 private:
  void follow_kernels() const {
    check(cudaEventRecord(computed_, compute_stream()), "ordering an exchange");
    check(cudaStreamWaitEvent(stream_, computed_), "ordering an exchange");
  }

  /// Whether NCCL is still at work on the last call. Throws where it has failed in the background.
  [[nodiscard]] bool is_busy(const char* action) const {
    ncclResult_t state = ncclSuccess;
    check(ncclCommGetAsyncError(nccl_, &state), action);
    if (state == ncclSuccess || state == ncclInProgress) return state == ncclInProgress;
    const std::runtime_error error = nccl_error(state, action);
    ncclCommAbort(nccl_);  // ends the kernel that waits
    throw std::runtime_error(error);
  }

  /// With NCCL_COMM_BLOCKING=0 in the environment, a call returns before it has queued its work,
  /// and no other may be made until it has.
  void complete(ncclResult_t status, const char* action) const {
    if (status != ncclInProgress) check(status, action);
    while (is_busy(action)) std::this_thread::yield();
  }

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
