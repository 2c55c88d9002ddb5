// A result whose main array is written part by part, while the job goes on.
#pragma once

#include <future>

#include "jobs/output/checkpoints.hpp"
#include "jobs/output/outputs.hpp"

namespace ff::jobs {

/// Rank 0 lays the HDF5 file out, and background threads of all ranks write the array's bytes into
/// it. Checkpoints record which of the items along its first axis are finished. All calls are
/// collective, and at a poll every item is either whole or untouched.
class Hdf5Sink {
 public:
  /// Takes over what a checkpoint has finished, once that has passed its checksums.
  Hdf5Sink(const Context& context, Outputs& outputs);

  /// By an earlier run.
  [[nodiscard]] bool finished(Range items) const;
  [[nodiscard]] Index first_unfinished() const;

  /// Starts to write this rank's box, which may be empty, once its last one is written. The values
  /// must be left alone until the next call of this or of `wait`.
  void add(Box box, const View<const float>& values);
  void wait();

  /// Has rank 0 add the array's attributes and the other datasets, and finishes the outputs.
  void close(const io::Attributes& attributes, const std::function<void(io::ResultFile&)>& fill);

  /// Waits for the writing when it goes, also after an error. Make one after the arrays that are
  /// added.
  [[nodiscard]] std::shared_ptr<void> guard();

 private:
  using Block = std::pair<Index, View<const float>>;  ///< with the number of its first word

  void lay_out();
  void visit(State& state);
  void restore(State& state);
  void write(const std::vector<Block>& blocks);

  const Context& context_;
  Outputs& outputs_;
  Shape shape_;  ///< with a last axis for the words of a value
  Index item_words_;
  std::string head_;  ///< the file's bytes before the array, and after it, as laid out
  std::string tail_;
  std::optional<io::SharedFile> file_;
  std::vector<std::uint64_t>
      earlier_;                       ///< each item's checksum, and then each one's count of words
  std::vector<std::uint64_t> added_;  ///< the same of this rank's writes
  std::deque<io::BlockFetcher> fetchers_;  ///< one for each thread
  CheckpointSection kept_;
  std::future<void> writing_;
};

}  // namespace ff::jobs
