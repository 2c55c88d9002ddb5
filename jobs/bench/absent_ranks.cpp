#include "jobs/bench/absent_ranks.hpp"

#include <thread>

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"

namespace ff {
namespace {

Index bytes_of(const std::vector<Message>& messages) {
  Index bytes = 0;
  for (const Message& message : messages) bytes += message.values.bytes();
  return bytes;
}

void clear(const View<float>& values) {
  zero_bytes(values.data(), values.device(), values.bytes());
}

class AbsentChannel final : public Channel {
 public:
  AbsentChannel(const Transport& ranks, Device device, Link link, double& waited)
      : ranks_(ranks), device_(device), link_(link), waited_(waited) {}

  void start(Collective collective, const View<float>& values) override {
    if (collective != Collective::allgather) return;
    const Range own = share_of({0, values.size()}, ranks_.size, ranks_.rank);
    clear(values.part({0, own.begin}));
    clear(values.part({own.end, values.size()}));
  }

  void start(const std::vector<Message>& sent, const std::vector<Message>& received) override {
    for (const Message& message : received) clear(message.values);
    synchronize(device_);  // as messages leave only once they are made
    arrival_ = steady_seconds() + link_.seconds(std::max(bytes_of(sent), bytes_of(received)));
  }

  void finish() override {
    const double left = std::max(arrival_ - steady_seconds(), 0.0);
    std::this_thread::sleep_for(std::chrono::duration<double>(left));
    waited_ += left;
  }

 private:
  const Transport& ranks_;
  Device device_;
  Link link_;
  double& waited_;
  double arrival_ = 0;
};

class AbsentTransport final : public Transport {
 public:
  AbsentTransport(int own_rank, int ranks, Link link, double& waited)
      : link_(link), waited_(waited) {
    rank = own_rank;
    size = ranks;
  }

  void reduce(Reduction, std::span<double>) override {}
  std::vector<std::string> allgather_text(const std::string&) override { refuse(); }
  void exchange(const View<const float>&, int, const View<float>&, int) override { refuse(); }
  std::unique_ptr<Transport> split(int) override { refuse(); }

  std::unique_ptr<Channel> open(Device device) override {
    return std::make_unique<AbsentChannel>(*this, device, link_, waited_);
  }

  [[nodiscard]] double clock() const override { return steady_seconds(); }

 private:
  [[noreturn]] static void refuse() { throw std::logic_error("absent ranks give only zeros"); }

  Link link_;
  double& waited_;
};

}  // namespace

Communicator among_absent_ranks(int rank, int size, Link link, double& waited) {
  return Communicator(std::make_unique<AbsentTransport>(rank, size, link, waited));
}

}  // namespace ff
