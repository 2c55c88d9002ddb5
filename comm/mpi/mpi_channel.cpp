#include <climits>

#include "comm/mpi/mpi_transport.hpp"

namespace ff {
namespace {

class MpiChannel final : public Channel {
 public:
  explicit MpiChannel(MPI_Comm ranks) : ranks_(ranks) {
    MPI_Comm_rank(ranks, &rank_);
    MPI_Comm_size(ranks, &size_);
  }

  void start(Collective collective, const View<float>& values) override {
    if (collective == Collective::allreduce) return sum(values);
    if (collective == Collective::reduce_scatter) return sum_around_ring(values);
    const Index piece = values.size() / size_;
    ensure(piece <= INT_MAX, "a rank's piece has under 2^31 values");
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_FLOAT, values.data(), static_cast<int>(piece), MPI_FLOAT,
                  ranks_);
  }

  void start(const std::vector<Message>& sent, const std::vector<Message>& received) override {
    constexpr int tag = 2;
    const auto post = [&](const std::vector<Message>& messages, auto call) {
      for (const auto& [peer, values] : messages) {
        for (const Range piece : split_range({0, values.size()}, mpi_piece)) {
          call(values.data() + piece.begin, static_cast<int>(piece.size()), MPI_FLOAT, peer, tag,
               ranks_, &requests_.emplace_back());
        }
      }
    };
    post(received, MPI_Irecv);
    post(sent, MPI_Isend);
  }

  /// Collectives are complete when `start` returns.
  void finish() override {
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
  }

 private:
  /// Open MPI's MPI_Iallreduce would go up and down a tree, whose root sends the array log2(ranks)
  /// times. The call that blocks sends it under 2 times, or 3 unless the ranks are a power of two.
  void sum(const View<float>& values) const {
    for (const Range piece : split_range({0, values.size()}, mpi_piece)) {
      MPI_Allreduce(MPI_IN_PLACE, values.data() + piece.begin, static_cast<int>(piece.size()),
                    MPI_FLOAT, MPI_SUM, ranks_);
    }
  }

  /// A ring reduce-scatter: each block goes from rank to rank, takes up their terms, and ends with
  /// its owner. Open MPI's MPI_Reduce_scatter_block would sum a long array on rank 0, and scatter
  /// it from there.
  void sum_around_ring(const View<float>& values) {
    constexpr Index longest_message = Index{1} << 20;
    constexpr int tag = 1;
    const Index length = values.size() / size_;
    const auto behind = [&](int steps) { return (rank_ + size_ - steps) % size_; };
    received_.resize(std::min(length, longest_message));
    for (const Range part : split_range({0, length}, longest_message)) {
      const auto count = static_cast<int>(part.size());
      const auto part_of = [&](int owner) { return values.data() + owner * length + part.begin; };
      for (int step = 1; step < size_; ++step) {
        MPI_Sendrecv(part_of(behind(step)), count, MPI_FLOAT, (rank_ + 1) % size_, tag,
                     received_.data(), count, MPI_FLOAT, behind(1), tag, ranks_, MPI_STATUS_IGNORE);
        MPI_Reduce_local(received_.data(), part_of(behind(step + 1)), count, MPI_FLOAT, MPI_SUM);
      }
    }
  }

  MPI_Comm ranks_;
  int rank_ = 0;
  int size_ = 0;
  std::vector<float> received_;
  std::vector<MPI_Request> requests_;
};

}  // namespace

std::unique_ptr<Channel> open_channel(Cpu, MPI_Comm ranks) {
  return std::make_unique<MpiChannel>(ranks);
}

}  // namespace ff
