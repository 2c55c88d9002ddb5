#include "comm/communicator.hpp"

#include <climits>
#include <map>

#include "comm/waiting.hpp"
#include "kernels/core/device.hpp"

namespace ff {

namespace {

/// A group of one, which needs no MPI.
class LoneTransport final : public Transport {
 public:
  void reduce(Reduction, std::span<double>) override {}
  std::vector<std::string> allgather_text(const std::string& text) override { return {text}; }
  void exchange(const View<const float>& sent, int, const View<float>& received, int) override {
    copy(sent, received);
  }
  std::unique_ptr<Transport> split(int) override { return std::make_unique<LoneTransport>(); }
  std::unique_ptr<Channel> open(Device) override {
    throw std::logic_error("one rank needs no channel");
  }
  [[nodiscard]] double clock() const override { return steady_seconds(); }
};

}  // namespace

struct Communicator::Group {
  std::unique_ptr<Transport> transport;
  std::shared_ptr<Traffic> traffic;                       ///< shared with the groups split from it
  std::map<Device, std::unique_ptr<Channel>> channels{};  ///< opened by their first use
};

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : group_(std::make_shared<Group>(Group{std::move(transport), std::make_shared<Traffic>()})) {}

Communicator Communicator::self() {
  return Communicator(std::make_unique<LoneTransport>());
}

int Communicator::rank() const {
  return group_->transport->rank;
}
int Communicator::size() const {
  return group_->transport->size;
}
const Transport& Communicator::transport() const {
  return *group_->transport;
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
  group_->transport->exchange(sent, to, received, from);
}

void Communicator::start(Collective collective, const View<float>& values) const {
  if (size() == 1 || values.size() == 0) return;
  ensure(collective == Collective::allreduce || values.size() % size() == 0,
         "pieces must be equal");
  const Waiting waiting;
  // Around a ring, a rank sends all blocks but one. An allreduce does so twice: to reduce-scatter,
  // and to allgather.
  group_->traffic->bytes +=
      (collective == Collective::allreduce ? 2 : 1) * values.bytes() * (size() - 1) / size();
  ++group_->traffic->calls;
  channel(values.device()).start(collective, values.flat());
}

void Communicator::start_messages(Device device, const std::vector<Message>& sent,
                                  const std::vector<Message>& received) const {
  const Waiting waiting;
  for (const Message& message : sent) group_->traffic->bytes += message.values.bytes();
  ++group_->traffic->calls;
  channel(device).start(sent, received);
}

Channel& Communicator::channel(Device device) const {
  std::unique_ptr<Channel>& opened = group_->channels[device];
  if (!opened) opened = group_->transport->open(device);
  return *opened;
}

void Communicator::finish() const {
  for (const auto& [device, opened] : group_->channels) {
    synchronize(device);  // so that its own kernels do not count as waiting
    const Waiting waiting;
    opened->finish();
  }
}

void Communicator::reduce_scatter(const View<float>& values) const {
  start(Collective::reduce_scatter, values);
  finish();
}

void Communicator::allgather(const View<float>& values) const {
  start(Collective::allgather, values);
  finish();
}

}  // namespace ff
