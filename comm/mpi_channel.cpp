#include <deque>

#include "comm/sum_channel.hpp"

namespace ff {
namespace {

class MpiChannel final : public SumChannel {
 public:
  explicit MpiChannel(MPI_Comm ranks) : ranks_(ranks) {}

  void start(const View<float>& values) override {
    for (const Range piece : pieces_of({0, values.size()}, mpi_piece)) {
      wait_until(most_in_flight - 1);
      MPI_Iallreduce(MPI_IN_PLACE, values.data() + piece.begin, static_cast<int>(piece.size()),
                     MPI_FLOAT, MPI_SUM, ranks_, &requests_.emplace_back());
    }
  }

  void finish() override { wait_until(0); }

 private:
  static constexpr std::size_t most_in_flight = 4;  // each has a buffer of its size inside MPI

  void wait_until(std::size_t in_flight) {
    for (; requests_.size() > in_flight; requests_.pop_front()) {
      MPI_Wait(&requests_.front(), MPI_STATUS_IGNORE);
    }
  }

  MPI_Comm ranks_;
  std::deque<MPI_Request> requests_;
};

}  // namespace

std::unique_ptr<SumChannel> open_channel(Cpu, MPI_Comm ranks) {
  return std::make_unique<MpiChannel>(ranks);
}

}  // namespace ff
