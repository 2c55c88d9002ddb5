// A result whose main array is written part by part, while the job goes on.
#pragma once

#include <future>

#include "jobs/output/checkpoints.hpp"
#include "jobs/output/outputs.hpp"
#include "src/core/arrays/array_sink.hpp"

namespace ff::jobs {

/// Rank 0 lays the HDF5 file out. Several ranks then write the array collectively, through parallel
/// HDF5; a lone rank's threads write its bytes in the background. Checkpoints record which of the
/// items along its first axis are finished.
class Hdf5Sink final : public ArraySink {
 public:
  /// Takes over what a checkpoint has finished, once that has passed its checksums.
  Hdf5Sink(const Context& context, Outputs& outputs);

  void add(const Box& box, const View<const float>& values) override;
  void wait() override;
  void catch_up() override;
  [[nodiscard]] std::shared_ptr<void> guard() override;
  [[nodiscard]] bool finished(Range items) const override;
  [[nodiscard]] Index first_unfinished() const override;

  /// Adds the array's attributes and, through `fill`, the other datasets, and finishes the outputs.
  void close(const std::function<void(io::ResultFile&)>& fill);

 private:
  struct Block {
    Box box;
    View<const float> values;
  };

  void lay_out();
  void visit(State& state);
  void restore(State& state);
  [[nodiscard]] std::vector<Block> blocks_of(const Box& box, const View<const float>& values) const;

  /// Receives words that follow each other in the file, and the number of the first.
  using RunVisit = std::function<void(Index, const View<const float>&)>;

  /// Brings a block to the host, counts its runs as written, and returns it there.
  View<const float> take(const Block& block, const io::BlockFetcher& fetcher,
                         const RunVisit& visit_run);

  void write_alone(const std::vector<Block>& blocks);
  template <class T>
  void write_together(const std::vector<Block>& blocks);
  void finish_writes();

  const Context& context_;
  Outputs& outputs_;
  Shape words_;  ///< with a last axis for the words of a value
  Index item_words_;
  std::string head_;  ///< the file's bytes before the array, and after it, as laid out
  std::string tail_;
  std::optional<io::SharedFile> file_;
  /// What earlier runs wrote: each item's checksum, and then each item's count of words.
  std::vector<std::uint64_t> earlier_;
  std::vector<std::uint64_t> added_;       ///< the same of this rank's writes
  std::deque<io::BlockFetcher> fetchers_;  ///< one for each thread
  CheckpointSection kept_;
  std::future<void> writing_;
  std::optional<std::vector<Block>> pending_;  ///< for the next collective write
  std::optional<io::ResultFile> parallel_;
};

}  // namespace ff::jobs
