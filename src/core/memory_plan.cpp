#include "src/core/memory_plan.hpp"

#include "comm/link_model.hpp"
#include "comm/partition.hpp"
#include "comm/sum_reserve.hpp"
#include "kernels/core/device.hpp"
#include "src/core/host_plan.hpp"

namespace ff {
namespace {

std::string advice_on_ranks(const Planner& planner, int ranks, Index room) {
  constexpr int most_ranks = 1024;
  const auto need = [&](int count) {
    return std::ranges::max(planner(count), {}, &RankPlan::bytes).bytes;
  };
  int too_few = ranks;
  int enough = 2 * ranks;
  for (Index bytes = need(enough); bytes > room; bytes = need(enough)) {
    if (enough >= most_ranks) {
      return fmt::format(
          "No number of ranks would do: with {}, one still needs {}. Use more memory, or a smaller "
          "size.",
          enough, describe_bytes(bytes));
    }
    too_few = std::exchange(enough, 2 * enough);
  }
  while (enough - too_few > 1) {
    const int middle = (too_few + enough) / 2;
    (need(middle) > room ? too_few : enough) = middle;
  }
  return fmt::format("{} ranks with {} each would do.", enough, describe_bytes(room));
}

}  // namespace

Planner for_each_rank(std::function<RankPlan(int ranks, int rank)> plan) {
  return [plan = std::move(plan)](int ranks) {
    std::vector<RankPlan> plans(ranks);
    for (int rank = 0; rank < ranks; ++rank) plans[rank] = plan(ranks, rank);
    return plans;
  };
}

void check_memory(const Run& run, const Planner& planner) {
  const std::vector<Placement>& ranks = run.placements;
  const Placement& own = ranks.at(run.ranks.rank());
  const std::vector<RankPlan> plans = planner(run.ranks_to_plan());
  Index needed = 0;
  int neighbours = 0;
  for (std::size_t rank = 0; rank < plans.size(); ++rank) {
    if (run.dry_run) {
      run.log.answer("rank {}: {}; {}", rank, plans[rank].share, describe_bytes(plans[rank].bytes));
    }
    if (rank >= ranks.size() || !own.shares_memory_with(ranks[rank])) continue;
    needed += plans[rank].bytes;
    ++neighbours;
  }
  const auto largest = std::ranges::max_element(plans, {}, &RankPlan::bytes);
  const Index available = free_for_arrays(run.placements, run.ranks.rank());
  const Index room = memory_per_rank(run);
  std::string finding;
  if (run.memory_limit && largest->bytes > *run.memory_limit) {
    finding = fmt::format("rank {} needs {} for {}, and --memory-limit is {}",
                          largest - plans.begin(), describe_bytes(largest->bytes), largest->share,
                          describe_bytes(*run.memory_limit));
  } else if (run.planned_ranks) {
    if (largest->bytes > room) {
      finding = fmt::format(
          "rank {} needs {} for {}, and without --memory-limit each gets the {} that are free here",
          largest - plans.begin(), describe_bytes(largest->bytes), largest->share,
          describe_bytes(room));
    }
  } else if (needed > available) {
    finding = fmt::format(
        "{} on node {} has {} free for arrays, and its {} rank(s) need {}, the largest for {}",
        own.gpu >= 0 ? fmt::format("GPU {}", own.gpu) : "the host", own.host,
        describe_bytes(available), neighbours, describe_bytes(needed), largest->share);
  }
  if (!finding.empty()) {
    const Index spare = free_with_more_ranks(run.placements, run.ranks.rank()) / neighbours;
    throw OutOfMemory(
        fmt::format("the job does not fit in memory: {}.\n{}", finding,
                    advice_on_ranks(planner, run.ranks_to_plan(),
                                    run.planned_ranks ? room : std::min(room, spare))));
  }
  run.host->settle(run, plans[run.ranks.rank()].bytes);
  run.ranks.barrier();  // no rank allocates before all have measured
}

void check_memory(const Run& run, const RankPlan& first_rank) {
  const auto plan = [&](int, int rank) { return rank == 0 ? first_rank : RankPlan{"nothing", 0}; };
  check_memory(run, for_each_rank(plan));
}

Range plan_shares(const Run& run, const std::string& things, Index count,
                  const std::function<Index(Range)>& bytes) {
  const auto plan = [&](int ranks, int rank) {
    const Range share = share_of({0, count}, ranks, rank);
    return RankPlan{describe_range(things, share), bytes(share)};
  };
  check_memory(run, for_each_rank(plan));
  return share_of({0, count}, run.ranks_to_plan(), run.ranks.rank());
}

void show_modelled_time(const Run& run, const std::string& work, double seconds,
                        double on_one_gpu) {
  if (run.ranks_to_plan() == 1)
    return run.log.answer("model: {} takes {:.3g} s on an H200", work, seconds);
  run.log.answer("model: {} takes {:.3g} s on {} H200s in nodes of {}, an efficiency of {:.0f} %",
                 work, seconds, run.ranks_to_plan(), gpus_in_node,
                 100 * on_one_gpu / seconds / run.ranks_to_plan());
}

Index memory_per_rank(const Run& run) {
  if (run.planned_ranks)
    return run.memory_limit.value_or(free_with_more_ranks(run.placements, run.ranks.rank()));
  const std::vector<Placement>& ranks = run.placements;
  const Placement& own = ranks.at(run.ranks.rank());
  const Index share = free_for_arrays(run.placements, run.ranks.rank()) /
                      std::count_if(ranks.begin(), ranks.end(), [&](const Placement& other) {
                        return own.shares_memory_with(other);
                      });
  const Index allowed = std::min(share, run.memory_limit.value_or(share));
  return static_cast<Index>(run.ranks.min(static_cast<double>(allowed)));
}

}  // namespace ff
