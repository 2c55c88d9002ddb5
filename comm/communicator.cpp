#include "comm/communicator.hpp"

#include <climits>
#include <exception>
#include <map>

#include "comm/sum_channel.hpp"

namespace ff {

struct Communicator::Group {
  Group(MPI_Comm ranks, bool is_owned) : handle(ranks), owned(is_owned) {
    MPI_Comm_rank(handle, &rank);
    MPI_Comm_size(handle, &size);
  }
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  ~Group() {
    channels.clear();
    // Freeing is collective, and a rank that fails may be alone in that.
    if (owned && std::uncaught_exceptions() == 0) MPI_Comm_free(&handle);
  }

  MPI_Comm handle;
  bool owned;
  int rank = 0;
  int size = 0;
  std::map<Device, std::unique_ptr<SumChannel>> channels;  ///< opened by the first sum
};

Communicator::Communicator(MPI_Comm handle, bool owned)
    : group_(std::make_shared<Group>(handle, owned)) {}

Communicator Communicator::world() {
  return {MPI_COMM_WORLD, false};
}
Communicator Communicator::self() {
  return {MPI_COMM_SELF, false};
}

int Communicator::rank() const {
  return group_->rank;
}
int Communicator::size() const {
  return group_->size;
}
MPI_Comm Communicator::mpi() const {
  return group_->handle;
}

Communicator Communicator::split(int colour) const {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(mpi(), colour, rank(), &part);
  return {part, true};
}

void Communicator::barrier() const {
  MPI_Barrier(mpi());
}

double Communicator::sum(double value) const {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, mpi());
  return value;
}

double Communicator::least(double value) const {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MIN, mpi());
  return value;
}

std::vector<double> Communicator::sum_each(std::vector<double> values) const {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                mpi());
  return values;
}

double Communicator::broadcast(double value_on_rank_0) const {
  MPI_Bcast(&value_on_rank_0, 1, MPI_DOUBLE, 0, mpi());
  return value_on_rank_0;
}

std::vector<std::string> Communicator::gather_all(const std::string& text) const {
  const auto length = static_cast<int>(text.size());
  std::vector<int> lengths(size());
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, mpi());
  std::vector<int> starts(size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(starts.back() + lengths.back(), '\0');
  MPI_Allgatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(),
                 MPI_CHAR, mpi());
  std::vector<std::string> texts(size());
  for (int other = 0; other < size(); ++other) {
    texts[other] = joined.substr(starts[other], lengths[other]);
  }
  return texts;
}

void Communicator::exchange(const View<const float>& sent, int to, const View<float>& received,
                            int from) const {
  ensure(sent.extent(1) == received.extent(1) &&
             std::max(sent.extent(0), received.extent(0)) <= INT_MAX,
         "an exchange takes under 2^31 lines of one length");
  MPI_Datatype line = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(sent.extent(1)), MPI_FLOAT, &line);
  MPI_Type_commit(&line);
  MPI_Sendrecv(sent.data(), static_cast<int>(sent.extent(0)), line, to, 0, received.data(),
               static_cast<int>(received.extent(0)), line, from, 0, mpi(), MPI_STATUS_IGNORE);
  MPI_Type_free(&line);
}

void Communicator::start_float_sum(const View<float>& values) const {
  if (size() == 1 || values.size() == 0) return;
  std::unique_ptr<SumChannel>& channel = group_->channels[values.device()];
  if (!channel) {
    channel = dispatch(values.device(), [&](auto backend) { return open_channel(backend, mpi()); });
  }
  channel->start(values);
}

void Communicator::finish_sums() const {
  for (const auto& [device, channel] : group_->channels) channel->finish();
}

}  // namespace ff
