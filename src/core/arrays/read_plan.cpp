#include "src/core/arrays/read_plan.hpp"

#include "comm/time_account.hpp"
#include "kernels/core/boxes.hpp"
#include "src/core/arrays/chunk_sharing.hpp"
#include "src/core/run.hpp"

namespace ff {

class ReadPlan::Keeper final : public ChunkKeeper {
 public:
  Keeper(const std::vector<Reads>& stages, std::optional<Communicator> ranks, bool rehearsal)
      : ranks_(ranks && ranks->size() > 1 ? std::move(ranks) : std::nullopt),
        rehearsal_(rehearsal) {
    auto lock = library_lock();
    for (const Reads& stage : stages) {
      for (const auto& [source, box] : stage) {
        if (volume_of(box) == 0) continue;
        sources_.insert(source);
        source->locate(box, [&](const PackedArray& array, const Box& stored) {
          reads_.push_back({&array, stored});
          arrays_.insert(&array);
        });
      }
      starts_.push_back(reads_.size());
    }
    lock.unlock();  // the other ranks may be threads of this process
    idle_ = most(reads_.size()) == 0;
    lock.lock();
    find_reach();
    for (const PackedArray* const array : arrays_) array->keepers.push_back(this);
  }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;

  ~Keeper() override {
    const auto lock = library_lock();
    for (const PackedArray* const array : arrays_) std::erase(array->keepers, this);
  }

  void begin(std::size_t stage) {
    if (idle_ || stage < next_stage_) return;
    const ScopedTimer timer(Activity::reading);
    const auto lock = library_lock();
    const std::size_t end = end_of_group(stage);
    next_stage_ = std::max(end, stage + 1);
    keep_from(starts_[stage]);
    if (ranks_ && end > stage) share_chunks(*ranks_, *store_);
  }

  std::optional<Unpacked> take(const PackedArray& array, Index chunk, const Box& part) override {
    if (Run::current().host != owner_ || !store_) return std::nullopt;
    if (std::optional<Unpacked> found = store_->take(array, chunk, part)) return found;
    // A stage that is over the budget is kept a run of its reads at a time.
    for (std::size_t next = next_read_; next < starts_[next_stage_]; ++next) {
      if (reads_[next].array != &array || !encloses(reads_[next].box, part)) continue;
      keep_from(next);
      return store_->take(array, chunk, part);
    }
    return std::nullopt;
  }

  void unpack_ahead() {
    if (!store_) return;
    const auto lock = library_lock();
    std::vector<ChunkStore::Chunk*> packed;
    for (ChunkStore::Chunk& chunk : store_->chunks()) {
      if (!chunk.unpacked) packed.push_back(&chunk);
    }
    store_->unpack(packed);
  }

  Index rehearse(bool ahead) {
    for (std::size_t stage = 0; stage + 1 < starts_.size(); ++stage) {
      begin(stage);
      if (ahead) unpack_ahead();
      for (const auto& [array, box] : reads_of(stage)) {
        for (const Index chunk : array->chunks_in(box))
          take(*array, chunk, overlap_of(array->box_of(chunk), box));
      }
    }
    return std::max(peak_, store_ ? store_->peak_bytes() : 0);
  }

 private:
  [[nodiscard]] std::span<const PackedRead> reads_of(std::size_t stage) const {
    return std::span(reads_).subspan(starts_[stage], starts_[stage + 1] - starts_[stage]);
  }

  [[nodiscard]] std::size_t most(std::size_t value) const {
    return ranks_ ? static_cast<std::size_t>(ranks_->max(static_cast<double>(value))) : value;
  }

  [[nodiscard]] std::size_t least(std::size_t value) const {
    return ranks_ ? static_cast<std::size_t>(ranks_->min(static_cast<double>(value))) : value;
  }

  void find_reach() {
    reach_.resize(starts_.size() - 1);
    if (reach_.size() < 2) return;
    std::map<const PackedArray*, std::unordered_map<Index, std::size_t>> last_use;
    for (std::size_t stage = reach_.size(); stage-- > 0;) {
      for (const auto& [array, box] : reads_of(stage)) {
        for (const Index chunk : array->chunks_in(box)) {
          const std::size_t last = last_use[array].try_emplace(chunk, stage).first->second;
          reach_[stage] = std::max(reach_[stage], last);
        }
      }
    }
  }

  /// One past the last stage that is planned together with `first`; `first` itself if some rank has
  /// no room even for that. A group ends early once no chunk is needed again and all ranks have
  /// work.
  [[nodiscard]] std::size_t end_of_group(std::size_t first) const {
    Cover cover;
    Index enough = 0;
    std::size_t reach = first;
    std::size_t end = first;
    const auto grow = [&] {
      for (const PackedRead& read : reads_of(end)) {
        cover.add(read);
        enough = ChunkStore::usual_batch(*read.array) * read.array->chunk_bytes() *
                 (ranks_ ? ranks_->size() : 1);
      }
      if (cover.bytes > chunk_budget()) return false;
      reach = std::max(reach, reach_[end++]);
      return true;
    };
    bool fits = true;
    while (fits && end < reach_.size() && (end <= reach || cover.bytes < enough)) fits = grow();
    for (const std::size_t wanted = most(end); fits && end < wanted;) fits = grow();
    return least(end);
  }

  /// Starts a new store, for as many of the present group's reads as the budget allows, but at
  /// least one.
  void keep_from(std::size_t first) {
    Cover cover;
    for (next_read_ = first; next_read_ < starts_[next_stage_]; ++next_read_) {
      const PackedRead& read = reads_[next_read_];
      if (next_read_ > first && cover.bytes + cover.cost(read) > chunk_budget()) break;
      cover.add(read);
    }
    if (store_) peak_ = std::max(peak_, store_->peak_bytes());
    store_.emplace(std::span(reads_).subspan(first, next_read_ - first), rehearsal_);
  }

  std::optional<Communicator> ranks_;
  bool rehearsal_;
  /// Identifies its run. Another run that reads the same source leaves these chunks alone.
  std::shared_ptr<HostPlan> owner_ = Run::current().host;
  bool idle_ = true;          ///< no rank reads a compressed array
  std::set<Source> sources_;  ///< which own the arrays
  std::set<const PackedArray*> arrays_;
  std::vector<PackedRead> reads_;
  std::vector<std::size_t> starts_{0};  ///< of each stage's reads, and their end
  std::vector<std::size_t> reach_;      ///< the last stage that needs one of a stage's chunks
  std::optional<ChunkStore> store_;
  std::size_t next_stage_ = 0;  ///< the first after the group that is planned together
  std::size_t next_read_ = 0;   ///< the first that the store does not cover
  Index peak_ = 0;
};

Reads blocks_of(const Source& source, const Box& box) {
  Reads reads;
  if (volume_of(box) == 0) return reads;
  for_each_block(shape_of(box), transfer_values,
                 [&](const Box& block, Index) { reads.push_back({source, shifted(block, box)}); });
  return reads;
}

Index& chunk_budget() {
  return Run::current().host->chunk_budget;
}

ReadPlan::ReadPlan(const std::vector<Reads>& stages, std::optional<Communicator> ranks)
    : keeper_(std::make_unique<Keeper>(stages, std::move(ranks), false)) {}

ReadPlan::ReadPlan(const Reads& reads, std::optional<Communicator> ranks)
    : ReadPlan(std::vector<Reads>{reads}, std::move(ranks)) {
  begin(0);
}

ReadPlan::~ReadPlan() = default;

void ReadPlan::begin(std::size_t stage) {
  keeper_->begin(stage);
}

void ReadPlan::unpack_ahead() {
  keeper_->unpack_ahead();
}

Index ReadPlan::bytes(const std::vector<Reads>& stages, std::optional<Communicator> ranks,
                      bool ahead) {
  return Keeper(stages, std::move(ranks), true).rehearse(ahead);
}

}  // namespace ff
