#include "jobs/bench/turns.hpp"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff {
namespace {

struct Stage {
  Device device;
  std::mutex turn{};  ///< held by the rank that runs
  std::condition_variable changed{};
  std::exception_ptr failure{};
};

struct Player {
  Stage& stage;
  std::unique_lock<std::mutex> turn;
  double seconds_idle = 0;
};

/// Where the ranks of one group meet.
struct Table {
  std::vector<void*> offers;
  int present = 0;
  Index meetings = 0;
};

/// What a rank has started.
struct Pending {
  std::vector<std::pair<Collective, View<float>>> collectives;
  std::vector<Message> sent;
  std::vector<Message> received;
};

void deliver(const std::vector<Pending*>& all) {
  for (int rank = 0; rank < std::ssize(all); ++rank) {
    for (const auto& [peer, values] : all[rank]->sent) {
      std::vector<Message>& awaited = all[peer]->received;
      const auto place = std::ranges::find(awaited, rank, &Message::peer);
      ensure(place != awaited.end(), "a message needs its receiver");
      copy(values, place->values);
      awaited.erase(place);
    }
  }
}

void carry_out(Collective collective, const std::vector<View<float>>& arrays) {
  const auto ranks = static_cast<int>(arrays.size());
  for (int rank = 1; rank < ranks; ++rank) {
    if (collective == Collective::allgather) {
      const Range piece = share_of({0, arrays[0].size()}, ranks, rank);
      copy(arrays[rank].part(piece), arrays[0].part(piece));
    } else {
      axpby(1, arrays[rank], 1, arrays[0]);
    }
  }
  for (int rank = 1; rank < ranks; ++rank) copy(arrays[0], arrays[rank]);
}

class TurnTransport final : public Transport {
 public:
  TurnTransport(Player& player, std::shared_ptr<Table> table, int own_rank)
      : player_(player), table_(std::move(table)) {
    rank = own_rank;
    size = static_cast<int>(table_->offers.size());
  }

  /// The last rank to come calls `settle` with every rank's offer.
  template <class Offer, class Settle>
  void meet(Offer& offer, Settle settle) {
    Stage& stage = player_.stage;
    synchronize(stage.device);
    const double arrival = steady_seconds();
    const Index meeting = table_->meetings;
    table_->offers[rank] = &offer;
    if (++table_->present == size && !stage.failure) {
      std::vector<Offer*> offers;
      offers.reserve(size);
      for (void* const other : table_->offers) offers.push_back(static_cast<Offer*>(other));
      settle(offers);
      synchronize(stage.device);
      table_->present = 0;
      ++table_->meetings;
      stage.changed.notify_all();
    }
    stage.changed.wait(player_.turn, [&] { return table_->meetings > meeting || stage.failure; });
    if (stage.failure) std::rethrow_exception(stage.failure);
    player_.seconds_idle += steady_seconds() - arrival;
  }

  void reduce(Reduction reduction, std::span<double> values) override {
    meet(values, [&](const std::vector<std::span<double>*>& all) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        double result = reduction == Reduction::sum ? 0 : values[i];
        for (const auto* const one : all)
          result = reduction == Reduction::sum ? result + (*one)[i] : std::min(result, (*one)[i]);
        for (const auto* const one : all) (*one)[i] = result;
      }
    });
  }

  std::vector<std::string> allgather_text(const std::string& text) override {
    std::vector<std::string> texts{text};
    meet(texts, [](const auto& all) {
      for (std::size_t other = 1; other < all.size(); ++other)
        all[0]->push_back(all[other]->front());
      for (std::size_t other = 1; other < all.size(); ++other) *all[other] = *all[0];
    });
    return texts;
  }

  void exchange(const View<const float>&, int, const View<float>&, int) override {
    ensure(false, "ranks that take turns cannot exchange lines");
  }

  std::unique_ptr<Transport> split(int colour) override {
    struct Seat {
      int colour;
      std::shared_ptr<Table> table{};
      int rank = 0;
    } seat{colour};
    meet(seat, [](const std::vector<Seat*>& all) {
      std::map<int, std::shared_ptr<Table>> tables;
      for (Seat* const one : all) {
        one->table = tables.try_emplace(one->colour, std::make_shared<Table>()).first->second;
        one->rank = static_cast<int>(one->table->offers.size());
        one->table->offers.push_back(nullptr);
      }
    });
    return std::make_unique<TurnTransport>(player_, seat.table, seat.rank);
  }

  std::unique_ptr<Channel> open(Device) override;

  [[nodiscard]] double clock() const override { return steady_seconds() - player_.seconds_idle; }

 private:
  Player& player_;
  std::shared_ptr<Table> table_;
};

class TurnChannel final : public Channel {
 public:
  explicit TurnChannel(TurnTransport& transport) : transport_(transport) {}

  void start(Collective collective, const View<float>& values) override {
    pending_.collectives.emplace_back(collective, values);
  }

  void start(const std::vector<Message>& sent, const std::vector<Message>& received) override {
    pending_.sent.insert(pending_.sent.end(), sent.begin(), sent.end());
    pending_.received.insert(pending_.received.end(), received.begin(), received.end());
  }

  void finish() override {
    transport_.meet(pending_, [](const std::vector<Pending*>& all) {
      for (std::size_t call = 0; call < all[0]->collectives.size(); ++call) {
        std::vector<View<float>> arrays;
        arrays.reserve(all.size());
        for (const Pending* const one : all) arrays.push_back(one->collectives[call].second);
        carry_out(all[0]->collectives[call].first, arrays);
      }
      deliver(all);
    });
    pending_ = {};
  }

 private:
  TurnTransport& transport_;
  Pending pending_;
};

std::unique_ptr<Channel> TurnTransport::open(Device) {
  return std::make_unique<TurnChannel>(*this);
}

}  // namespace

void take_turns(int ranks, Device device, const std::function<void(const Communicator&)>& work) {
  Stage stage{device};
  const auto table = std::make_shared<Table>(Table{std::vector<void*>(ranks)});
  const auto play = [&](int rank) {
    Player player{stage, std::unique_lock(stage.turn)};
    try {
      work(Communicator(std::make_unique<TurnTransport>(player, table, rank)));
    } catch (...) {
      if (!stage.failure) stage.failure = std::current_exception();
      stage.changed.notify_all();
    }
  };
  {
    std::vector<std::jthread> others;
    for (int rank = 1; rank < ranks; ++rank) others.emplace_back(play, rank);
    play(0);
  }
  if (stage.failure) std::rethrow_exception(stage.failure);
}

}  // namespace ff
