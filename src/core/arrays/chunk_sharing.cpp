#include "src/core/arrays/chunk_sharing.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "kernels/core/boxes.hpp"

namespace ff {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, begin, end)

namespace {

using Chunk = ChunkStore::Chunk;

/// In a message, this precedes a chunk's parts.
struct ChunkLabel {
  Index array;  ///< among all ranks' arrays, in the order of their names
  Index number;
};

std::vector<Cover> gather_covers(const Communicator& ranks, const Cover& own) {
  const std::vector<std::uint8_t> packed = nlohmann::json::to_cbor(own.boxes);
  std::vector<Cover> covers;
  for (const std::string& bytes : ranks.allgather_text({packed.begin(), packed.end()}))
    nlohmann::json::from_cbor(bytes).get_to(covers.emplace_back().boxes);
  return covers;
}

/// Sends one message and receives another. The floats are only copied, so they may hold any bits.
std::vector<float> swap_messages(const Communicator& ranks, const std::vector<float>& sent, int to,
                                 int from) {
  const auto lines_of = [](auto& words) {
    return View(words.data(), {std::ssize(words), 1}, Device::cpu);
  };
  using Length = std::array<float, 2>;
  const auto own_length = std::bit_cast<Length>(Index{std::ssize(sent)});
  Length length{};
  ranks.exchange(lines_of(own_length), to, lines_of(length), from);
  std::vector<float> received(std::bit_cast<Index>(length));
  ranks.exchange(lines_of(sent), to, lines_of(received), from);
  return received;
}

class Sharing {
 public:
  Sharing(const Communicator& ranks, ChunkStore& store)
      : ranks_(ranks), store_(store), covers_(gather_covers(ranks, store.cover())) {
    for (const Cover& cover : covers_) {
      for (const auto& [name, boxes] : cover.boxes) names_.push_back(name);
    }
    std::ranges::sort(names_);
    names_.erase(std::unique(names_.begin(), names_.end()), names_.end());
  }

  void run() {
    std::vector<std::vector<Chunk*>> batches;
    Index room = 0;
    for (Chunk& chunk : store_.chunks()) {
      const std::optional<int> owner = owner_of(chunk);
      if (owner && *owner != ranks_.rank() && store_.is_rehearsal()) store_.fill(chunk, nullptr);
      if (owner != ranks_.rank()) continue;
      const Index bytes = chunk.array->chunk_bytes();
      if (room < bytes) {
        batches.emplace_back();
        room = ChunkStore::usual_batch(*chunk.array) * bytes;
      }
      room -= bytes;
      batches.back().push_back(&chunk);
    }
    batches.resize(static_cast<std::size_t>(ranks_.max(static_cast<double>(batches.size()))));
    for (const std::vector<Chunk*>& batch : batches) {
      const std::vector<Unpacked> values = store_.unpack(batch, true);
      for (int step = 1; step < ranks_.size() && !store_.is_rehearsal(); ++step) {
        const int taker = (ranks_.rank() + step) % ranks_.size();
        const int giver = (ranks_.rank() + ranks_.size() - step) % ranks_.size();
        receive(swap_messages(ranks_, message(covers_[taker], batch, values), taker, giver));
      }
    }
  }

 private:
  [[nodiscard]] ChunkLabel label_of(const Chunk& chunk) const {
    return {std::ranges::lower_bound(names_, chunk.array->name()) - names_.begin(), chunk.number};
  }

  /// The rank that unpacks a chunk: those that need it take turns. None if only this one needs it.
  [[nodiscard]] std::optional<int> owner_of(const Chunk& chunk) const {
    const Box whole = chunk.array->box_of(chunk.number);
    std::vector<int> users;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      const auto known = covers_[rank].boxes.find(chunk.array->name());
      if (known != covers_[rank].boxes.end() &&
          std::ranges::any_of(known->second, [&](const Box& box) { return overlap(box, whole); }))
        users.push_back(rank);
    }
    if (users.size() < 2) return std::nullopt;
    return users[(label_of(chunk).array + chunk.number) % std::ssize(users)];
  }

  /// The count of chunks, and then each one's label and parts.
  [[nodiscard]] std::vector<float> message(const Cover& taker, const std::vector<Chunk*>& batch,
                                           const std::vector<Unpacked>& values) const {
    std::vector<std::vector<Box>> parts;
    Index count = 0;
    Index bytes = sizeof count;
    for (const Chunk* const chunk : batch) {
      if (parts.emplace_back(taker.parts_of(*chunk->array, chunk->number)).empty()) continue;
      ++count;
      bytes += sizeof(ChunkLabel);
      for (const Box& part : parts.back()) bytes += volume_of(part) * chunk->array->type().bytes;
    }
    std::vector<float> words(ceil_div(bytes, sizeof(float)));
    char* next = reinterpret_cast<char*>(words.data());
    std::memcpy(std::exchange(next, next + sizeof count), &count, sizeof count);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (parts[i].empty()) continue;
      const ChunkLabel label = label_of(*batch[i]);
      std::memcpy(std::exchange(next, next + sizeof label), &label, sizeof label);
      const int value_bytes = batch[i]->array->type().bytes;
      for (const Box& part : parts[i])
        values[i].copy_part(part, value_bytes,
                            std::exchange(next, next + volume_of(part) * value_bytes));
    }
    return words;
  }

  void receive(const std::vector<float>& words) {
    const char* next = reinterpret_cast<const char*>(words.data());
    Index count = 0;
    std::memcpy(&count, std::exchange(next, next + sizeof count), sizeof count);
    for (; count > 0; --count) {
      ChunkLabel label{};
      std::memcpy(&label, next, sizeof label);
      Chunk* const chunk = store_.find(names_.at(label.array), label.number);
      ensure(chunk != nullptr, "a rank is sent only the chunks that it needs");
      next = store_.fill(*chunk, next + sizeof label);
    }
  }

  const Communicator& ranks_;
  ChunkStore& store_;
  std::vector<Cover> covers_;  ///< each rank's
  std::vector<std::string> names_;
};

}  // namespace

void share_chunks(const Communicator& ranks, ChunkStore& store) {
  Sharing(ranks, store).run();
}

}  // namespace ff
