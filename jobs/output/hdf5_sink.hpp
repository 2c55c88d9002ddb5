// A result whose main array is written part by part, while the job goes on.
#pragma once

#include <future>

#include "jobs/output/checkpoints.hpp"
#include "jobs/output/outputs.hpp"
#include "src/core/arrays/array_sink.hpp"

namespace ff::jobs {

/// Rank 0 lays the HDF5 file out, and background threads of all ranks write the array's bytes into
/// it. Checkpoints record which of the items along its first axis are finished.
class Hdf5Sink final : public ArraySink {
 public:
  /// Takes over what a checkpoint has finished, once that has passed its checksums.
  Hdf5Sink(const Context& context, Outputs& outputs);

  void add(const Box& box, const View<const float>& values) override;
  void wait() override;
  [[nodiscard]] std::shared_ptr<void> guard() override;
  [[nodiscard]] bool finished(Range items) const override;
  [[nodiscard]] Index first_unfinished() const override;

  /// Adds the array's attributes and, through `fill`, the other datasets, and finishes the outputs.
  void close(const std::function<void(io::ResultFile&)>& fill);

 private:
  using Block = std::pair<Index, View<const float>>;  ///< with the number of its first word

  void lay_out();
  void visit(State& state);
  void restore(State& state);
  void write(const std::vector<Block>& blocks);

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
};

}  // namespace ff::jobs
