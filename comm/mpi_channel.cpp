#include <climits>
#include <cstring>
#include <deque>

#include "comm/transport.hpp"

namespace ff {
namespace {

class MpiChannel final : public Channel {
 public:
  explicit MpiChannel(MPI_Comm ranks) : ranks_(ranks) {
    MPI_Comm_rank(ranks, &rank_);
    MPI_Comm_size(ranks, &size_);
  }

  void start(Collective collective, const View<float>& values) override {
    if (collective == Collective::sum) return start_sum(values);
    const Index piece = values.size() / size_;
    ensure(piece <= INT_MAX, "a rank's piece has under 2^31 values");
    const auto count = static_cast<int>(piece);
    if (collective == Collective::gather_pieces) {
      MPI_Allgather(MPI_IN_PLACE, 0, MPI_FLOAT, values.data(), count, MPI_FLOAT, ranks_);
      return;
    }
    // MPI leaves the sum at the array's start.
    MPI_Reduce_scatter_block(MPI_IN_PLACE, values.data(), count, MPI_FLOAT, MPI_SUM, ranks_);
    std::memmove(values.data() + rank_ * piece, values.data(), piece * sizeof(float));
  }

  void finish() override { wait_until(0); }

 private:
  static constexpr std::size_t most_in_flight = 4;  // each has a buffer of its size inside MPI

  void start_sum(const View<float>& values) {
    for (const Range piece : pieces_of({0, values.size()}, mpi_piece)) {
      wait_until(most_in_flight - 1);
      MPI_Iallreduce(MPI_IN_PLACE, values.data() + piece.begin, static_cast<int>(piece.size()),
                     MPI_FLOAT, MPI_SUM, ranks_, &requests_.emplace_back());
    }
  }

  void wait_until(std::size_t in_flight) {
    for (; requests_.size() > in_flight; requests_.pop_front()) {
      MPI_Wait(&requests_.front(), MPI_STATUS_IGNORE);
    }
  }

  MPI_Comm ranks_;
  int rank_ = 0;
  int size_ = 0;
  std::deque<MPI_Request> requests_;
};

}  // namespace

std::unique_ptr<Channel> open_channel(Cpu, MPI_Comm ranks) {
  return std::make_unique<MpiChannel>(ranks);
}

}  // namespace ff
