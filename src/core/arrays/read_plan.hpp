// Reads that are known beforehand, so that each compressed chunk is unpacked once for all of them.
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff {

struct Read {
  Source source;
  Box box;
};

using Reads = std::vector<Read>;

/// The reads that read_into makes for a box, which may be empty.
Reads blocks_of(const Source& source, const Box& box);

/// The most bytes of unpacked values that a plan keeps on this rank.
Index& chunk_budget();

/// While a plan lives, the reads that it lists are served from what it has unpacked. It keeps only
/// the parts of a chunk that they need, and only until they are done. Other reads work as usual,
/// and a plan does nothing for arrays that are not compressed.
///
/// The reads come in *stages*, such as the passes of a job. Stages that touch the same chunks are
/// planned together, as far as the budget allows. If several ranks need a chunk for those stages,
/// one unpacks it for all.
class ReadPlan {
 public:
  /// All ranks give the same number of stages, each with the rank's own reads in their order.
  /// Collective if `ranks` is given.
  ReadPlan(const std::vector<Reads>& stages, std::optional<Communicator> ranks);

  /// A plan of one stage, which needs no call of `begin`.
  explicit ReadPlan(const Reads& reads, std::optional<Communicator> ranks = std::nullopt);
  ReadPlan(const ReadPlan&) = delete;
  ReadPlan& operator=(const ReadPlan&) = delete;
  ~ReadPlan();

  /// Call it before that stage's reads, and after all those of the stage before. Collective.
  void begin(std::size_t stage);

  /// Unpacks at once what the present stage needs, for reads that will come from many threads.
  void unpack_ahead();

  /// The most host memory that a plan of those stages would take, with or without unpack_ahead. It
  /// reads nothing. Collective.
  static Index bytes(const std::vector<Reads>& stages, std::optional<Communicator> ranks,
                     bool ahead = false);

 private:
  class Keeper;

  std::unique_ptr<Keeper> keeper_;
};

}  // namespace ff
