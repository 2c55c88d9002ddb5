#include "comm/mpi/mpi_transport.hpp"

#include <exception>
#include <numeric>

#include "comm/time_account.hpp"

namespace ff {
namespace {

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm ranks) : mpi(ranks) {
    MPI_Comm_rank(mpi, &rank);
    MPI_Comm_size(mpi, &size);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  // Freeing is collective, and a rank that fails may be alone in that.
  ~MpiTransport() override {
    if (mpi != MPI_COMM_WORLD && std::uncaught_exceptions() == 0) MPI_Comm_free(&mpi);
  }

  void reduce(Reduction reduction, std::span<double> values) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                  reduction == Reduction::sum ? MPI_SUM : MPI_MIN, mpi);
  }

  std::vector<std::string> allgather_text(const std::string& text) override {
    const auto length = static_cast<int>(text.size());
    std::vector<int> lengths(size);
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, mpi);
    std::vector<int> starts(size);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string joined(starts.back() + lengths.back(), '\0');
    MPI_Allgatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(),
                   MPI_CHAR, mpi);
    std::vector<std::string> texts(size);
    for (int other = 0; other < size; ++other)
      texts[other] = joined.substr(starts[other], lengths[other]);
    return texts;
  }

  void exchange(const View<const float>& sent, int to, const View<float>& received,
                int from) override {
    MPI_Datatype line = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(static_cast<int>(sent.extent(1)), MPI_FLOAT, &line);
    MPI_Type_commit(&line);
    MPI_Sendrecv(sent.data(), static_cast<int>(sent.extent(0)), line, to, 0, received.data(),
                 static_cast<int>(received.extent(0)), line, from, 0, mpi, MPI_STATUS_IGNORE);
    MPI_Type_free(&line);
  }

  std::unique_ptr<Transport> split(int colour) override {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(mpi, colour, rank, &part);
    return std::make_unique<MpiTransport>(part);
  }

  std::unique_ptr<Channel> open(Device device) override {
    return dispatch(device, [&](auto backend) { return open_channel(backend, mpi); });
  }

  [[nodiscard]] double clock() const override { return steady_seconds(); }

  MPI_Comm mpi;
};

}  // namespace

Communicator mpi_world() {
  return Communicator(std::make_unique<MpiTransport>(MPI_COMM_WORLD));
}

MPI_Comm mpi_handle(const Communicator& ranks) {
  return dynamic_cast<const MpiTransport&>(ranks.transport()).mpi;
}

}  // namespace ff
