// Whether a plan fits into the memory of its ranks.
#pragma once

#include "src/core/run.hpp"
#include "src/core/text.hpp"

namespace ff {

struct RankPlan {
  std::string share;  ///< the rank's part of the work, in words, such as "views 0-90"
  Index bytes;        ///< on its device, at the peak
};

/// Every rank's plan in a job of that many ranks.
using Planner = std::function<std::vector<RankPlan>(int ranks)>;

/// Makes a Planner from a function that plans one rank.
Planner for_each_rank(std::function<RankPlan(int ranks, int rank)> plan);

/// Throws InputError if a rank needs more than --memory-limit, or if the ranks that share a GPU or
/// a node's memory together need more than is free. The message says how many ranks would do. A dry
/// run first lists every rank's plan. Collective.
void check_memory(const Run& run, const Planner& planner);

/// As above, for work that rank 0 does alone.
void check_memory(const Run& run, const RankPlan& first_rank);

/// Divides `count` things evenly among the ranks, checks their memory, and returns this rank's
/// share. `bytes` gives the memory that a share needs.
Range plan_shares(const Run& run, const std::string& things, Index count,
                  const std::function<Index(Range)>& bytes);

/// For a dry run. Both times are a model's, for that `work`.
void show_modelled_time(const Run& run, const std::string& work, double seconds, double on_one_gpu);

/// The bytes that every rank may allocate, if those that share a memory take equal parts.
/// Collective.
Index memory_per_rank(const Run& run);

/// What a plan should keep to where it has a choice: libraries and the GPU's driver take some too.
inline Index with_margin(Index bytes) {
  return bytes / 10 * 9;
}

}  // namespace ff
