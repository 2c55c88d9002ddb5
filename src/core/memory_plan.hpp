// Whether a plan fits into the memory of its ranks.
#pragma once

#include "src/core/run.hpp"
#include "src/core/text.hpp"

namespace ff {

struct RankPlan {
  std::string share;  ///< in words
  Index bytes;        ///< on its device, at the peak
};

/// Every rank's plan in a job of that many ranks.
using Planner = std::function<std::vector<RankPlan>(int ranks)>;

/// From the plan of one rank.
Planner for_each_rank(std::function<RankPlan(int ranks, int rank)> plan);

/// Throws InputError where a rank needs more than --memory-limit, or those on one GPU or in one
/// node's memory more than is free. It says how many ranks would do. A dry run first lists every
/// rank's plan. Collective.
void check_memory(const Run& run, const Planner& planner);

/// The same for work that rank 0 does alone.
void check_memory(const Run& run, const RankPlan& first_rank);

/// The same for ranks that take equal shares of `count` things. Returns this rank's.
Range plan_shares(const Run& run, const std::string& things, Index count,
                  const std::function<Index(Range)>& bytes);

/// The bytes that every rank may allocate, if those that share a memory take equal parts.
/// Collective.
Index memory_per_rank(const Run& run);

/// What a plan should keep to where it has a choice: libraries and the GPU's driver take some too.
inline Index with_margin(Index bytes) {
  return bytes / 10 * 9;
}

}  // namespace ff
