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

/// While a plan lives, the reads that it lists are served from what it has unpacked. It keeps of a
/// chunk only what those need, and only until they have come. Other reads work as ever, and a plan
/// does nothing for arrays that are not compressed.
///
/// The reads come in stages. Stages that touch the same chunks are planned together, as far as the
/// budget allows; of the ranks that need a chunk for those, one unpacks it for all.
class ReadPlan {
 public:
  /// Every rank has as many stages, each with its own reads in their order. Collective, where there
  /// are ranks.
  ReadPlan(const std::vector<Reads>& stages, std::optional<Communicator> ranks);

  /// One stage, which has begun.
  explicit ReadPlan(const Reads& reads, std::optional<Communicator> ranks = std::nullopt);
  ReadPlan(const ReadPlan&) = delete;
  ReadPlan& operator=(const ReadPlan&) = delete;
  ~ReadPlan();

  /// Before that stage's reads, and after all of the last one's. Collective.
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
