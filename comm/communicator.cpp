#include "comm/communicator.hpp"

#include <climits>
#include <map>

#include "comm/mpi/watchdog.hpp"
#include "kernels/core/device.hpp"

namespace ff {

struct Communicator::Group {
  std::unique_ptr<Transport> transport;
  std::shared_ptr<Traffic> traffic;                       ///< shared with the groups split from it
  std::map<Device, std::unique_ptr<Channel>> channels{};  ///< opened by their first use
};

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : group_(std::make_shared<Group>(Group{std::move(transport), std::make_shared<Traffic>()})) {}

Communicator Communicator::world() {
  return Communicator(mpi_transport(MPI_COMM_WORLD));
}
Communicator Communicator::self() {
  return Communicator(mpi_transport(MPI_COMM_SELF));
}

int Communicator::rank() const {
  return group_->transport->rank;
}
int Communicator::size() const {
  return group_->transport->size;
}
MPI_Comm Communicator::mpi() const {
  return group_->transport->mpi;
}
double Communicator::clock() const {
  return group_->transport->clock();
}
Traffic Communicator::traffic() const {
  return *group_->traffic;
}

Communicator Communicator::split(int colour) const {
  const Waiting waiting;
  Communicator part(group_->transport->split(colour));
  part.group_->traffic = group_->traffic;
  return part;
}

void Communicator::reduce(Reduction reduction, std::span<double> values) const {
  if (size() == 1) return;
  const Waiting waiting;
  ++group_->traffic->calls;
  group_->transport->reduce(reduction, values);
}

void Communicator::barrier() const {
  std::ignore = allreduce(0);
}

double Communicator::allreduce(double value) const {
  reduce(Reduction::sum, {&value, 1});
  return value;
}

double Communicator::min(double value) const {
  reduce(Reduction::min, {&value, 1});
  return value;
}

std::vector<double> Communicator::allreduce_each(std::vector<double> values) const {
  reduce(Reduction::sum, values);
  return values;
}

// Sums of 32-bit halves are exact as doubles.
std::vector<std::uint64_t> Communicator::allreduce_wrapping(
    std::vector<std::uint64_t> values) const {
  std::vector<double> halves;
  for (const std::uint64_t value : values)
    halves.insert(halves.end(),
                  {static_cast<double>(value >> 32U), static_cast<double>(value & 0xFFFFFFFFU)});
  reduce(Reduction::sum, halves);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = (static_cast<std::uint64_t>(halves[2 * i]) << 32U) +
                static_cast<std::uint64_t>(halves[2 * i + 1]);
  return values;
}

double Communicator::broadcast(double value_on_rank_0) const {
  return allreduce(rank() == 0 ? value_on_rank_0 : 0);
}

std::vector<std::string> Communicator::allgather_text(const std::string& text) const {
  const Waiting waiting;
  return group_->transport->allgather_text(text);
}

void Communicator::exchange(const View<const float>& sent, int to, const View<float>& received,
                            int from) const {
  ensure(sent.extent(1) == received.extent(1) &&
             std::max(sent.extent(0), received.extent(0)) <= INT_MAX,
         "an exchange takes under 2^31 lines of one length");
  const Waiting waiting;
  MPI_Datatype line = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(sent.extent(1)), MPI_FLOAT, &line);
  MPI_Type_commit(&line);
  MPI_Sendrecv(sent.data(), static_cast<int>(sent.extent(0)), line, to, 0, received.data(),
               static_cast<int>(received.extent(0)), line, from, 0, mpi(), MPI_STATUS_IGNORE);
  MPI_Type_free(&line);
}

void Communicator::start(Collective collective, const View<float>& values) const {
  if (size() == 1 || values.size() == 0) return;
  ensure(collective == Collective::allreduce || values.size() % size() == 0,
         "pieces must be equal");
  const Waiting waiting;
  std::unique_ptr<Channel>& channel = group_->channels[values.device()];
  if (!channel) channel = group_->transport->open(values.device());
  // Around a ring, a rank sends all pieces but one; a whole sum sums them and then gathers them.
  group_->traffic->bytes +=
      (collective == Collective::allreduce ? 2 : 1) * values.bytes() * (size() - 1) / size();
  ++group_->traffic->calls;
  channel->start(collective, values);
}

void Communicator::finish_allreduces() const {
  for (const auto& [device, channel] : group_->channels) {
    synchronize(device);  // so that its own kernels do not count as waiting
    const Waiting waiting;
    channel->finish();
  }
}

void Communicator::reduce_scatter(const View<float>& values) const {
  start(Collective::reduce_scatter, values);
  finish_allreduces();
}

void Communicator::allgather(const View<float>& values) const {
  start(Collective::allgather, values);
  finish_allreduces();
}

}  // namespace ff
