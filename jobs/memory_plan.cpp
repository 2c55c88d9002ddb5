#include "jobs/memory_plan.hpp"

#include <cmath>
#include <regex>

#include "comm/partition.hpp"
#include "comm/sum_reserve.hpp"
#include "jobs/host_plan.hpp"
#include "kernels/core/device.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::jobs {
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

void check_memory(const Context& context, const Planner& planner, bool dry_run) {
  const std::vector<Placement>& ranks = context.binding.ranks;
  const Placement& own = ranks.at(context.world.rank());
  const std::vector<RankPlan> plans = planner(context.world.size());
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
  const auto largest = std::ranges::max_element(plans, {}, &RankPlan::bytes);
  const Index available = free_for_arrays(context.binding, context.world.rank());
  const Index room = memory_per_rank(context);
  std::string finding;
  if (context.memory_limit && largest->bytes > *context.memory_limit) {
    finding = fmt::format("rank {} needs {} for {}, and --memory-limit is {}",
                          largest - plans.begin(), describe_bytes(largest->bytes), largest->share,
                          describe_bytes(*context.memory_limit));
  } else if (needed > available) {
    finding = fmt::format(
        "{} on node {} has {} free for arrays, and its {} rank(s) need {}, the largest for {}",
        own.gpu >= 0 ? fmt::format("GPU {}", own.gpu) : "the host", own.host,
        describe_bytes(available), neighbours, describe_bytes(needed), largest->share);
  }
  if (!finding.empty()) {
    const Index spare = free_with_more_ranks(context.binding, context.world.rank()) / neighbours;
    throw InputError(
        fmt::format("the job does not fit in memory: {}.\n{}", finding,
                    advice_on_ranks(planner, context.world.size(), std::min(room, spare))));
  }
  context.host->settle(plans[context.world.rank()].bytes, dry_run);
  context.world.barrier();  // no rank allocates before all have measured
}

void check_memory(const Context& context, const RankPlan& first_rank, bool dry_run) {
  const auto plan = [&](int, int rank) { return rank == 0 ? first_rank : RankPlan{"nothing", 0}; };
  check_memory(context, for_each_rank(plan), dry_run);
}

Range plan_shares(const Context& context, const std::string& things, Index count,
                  const std::function<Index(Range)>& bytes, bool dry_run) {
  const auto plan = [&](int ranks, int rank) {
    const Range share = share_of({0, count}, ranks, rank);
    return RankPlan{describe_range(things, share), bytes(share)};
  };
  check_memory(context, for_each_rank(plan), dry_run);
  return share_of({0, count}, context.world.size(), context.world.rank());
}

std::optional<Index> parse_bytes(const std::string& text, const std::string& label) {
  if (text.empty()) return std::nullopt;
  const std::string lower = io::lower_case(text);
  std::smatch parts;
  if (text.size() < 64 &&
      std::regex_match(lower, parts, std::regex(" *([0-9.e+]+) *(?:([kmgt])(i?))?b? *"))) {
    const std::size_t power = parts[2].matched ? std::string("kmgt").find(parts[2]) + 1 : 0;
    const double bytes = io::parse_number(parts[1].str()).value_or(0) *
                         std::pow(parts[3] == "i" ? 1024 : 1000, power);
    if (bytes >= 1000 && bytes < 1e18) return std::llround(bytes);
  }
  throw InputError(fmt::format(
      "{} is \"{}\", but takes a size from 1kB up, such as 16GB or 1.5GiB.", label, text));
}

Index memory_per_rank(const Context& context) {
  const std::vector<Placement>& ranks = context.binding.ranks;
  const Placement& own = ranks.at(context.world.rank());
  const Index share = free_for_arrays(context.binding, context.world.rank()) /
                      std::count_if(ranks.begin(), ranks.end(), [&](const Placement& other) {
                        return own.shares_memory_with(other);
                      });
  const Index allowed = std::min(share, context.memory_limit.value_or(share));
  return static_cast<Index>(context.world.min(static_cast<double>(allowed)));
}

std::string describe_range(const std::string& things, Range range) {
  return range.empty() ? "no " + things
                       : fmt::format("{} {}-{}", things, range.begin, range.end - 1);
}

}  // namespace ff::jobs
