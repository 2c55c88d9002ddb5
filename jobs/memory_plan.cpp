#include "jobs/memory_plan.hpp"

#include "kernels/core/device.hpp"

namespace ff::jobs {

void check_memory(const Context& context, const std::vector<RankPlan>& plans, bool dry_run) {
  const std::vector<Placement>& ranks = context.binding.ranks;
  const Placement& own = ranks.at(context.world.rank());
  Index needed = 0;
  int neighbours = 0;
  for (std::size_t rank = 0; rank < plans.size(); ++rank) {
    if (dry_run) {
      context.console.answer("rank {}: {}; {}", rank, plans[rank].share,
                             describe_bytes(plans[rank].bytes));
    }
    if (!own.shares_memory_with(ranks[rank])) continue;
    needed += plans[rank].bytes;
    ++neighbours;
  }
  const Index available = free_memory(context.device());
  if (needed > available) {
    throw InputError(fmt::format(
        "the job does not fit in memory: {} on node {} has {} free, and its {} rank(s) need {}.\n"
        "Use more {}, or a smaller size. --dry-run shows each rank's share.",
        own.gpu >= 0 ? fmt::format("GPU {}", own.gpu) : "the host", own.host,
        describe_bytes(available), neighbours, describe_bytes(needed),
        own.gpu >= 0 ? "GPUs" : "nodes"));
  }
  context.world.barrier();  // no rank allocates before all have measured
}

Index memory_per_rank(const Context& context) {
  const std::vector<Placement>& ranks = context.binding.ranks;
  const Placement& own = ranks.at(context.world.rank());
  const Index share = free_memory(context.device()) /
                      std::count_if(ranks.begin(), ranks.end(), [&](const Placement& other) {
                        return own.shares_memory_with(other);
                      });
  return static_cast<Index>(context.world.least(static_cast<double>(share)));
}

std::string describe_range(const std::string& things, Range range) {
  return range.empty() ? "no " + things
                       : fmt::format("{} {}-{}", things, range.begin, range.end - 1);
}

}  // namespace ff::jobs
