#pragma once

#include "jobs/job.hpp"

namespace ff::jobs {

struct RankPlan {
  std::string share;  ///< in words
  Index bytes;        ///< on its device, at the peak
};

/// Throws InputError where the ranks on one GPU, or in one node's memory, need more than is free.
/// A dry run first lists every rank's plan. Collective.
void check_memory(const Context& context, const std::vector<RankPlan>& plans, bool dry_run);

/// The bytes that every rank could allocate, if those that share a memory took equal parts.
/// Collective.
Index memory_per_rank(const Context& context);

/// Such as "views 0-90", or "no views".
std::string describe_range(const std::string& things, Range range);

}  // namespace ff::jobs
