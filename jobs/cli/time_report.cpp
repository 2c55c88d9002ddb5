#include "jobs/cli/time_report.hpp"

#include <fmt/ranges.h>

namespace ff::jobs {

TimeSpent time_spent(const Context& context) {
  const Communicator& ranks = context.ranks;
  TimeSpent spent{time_account()};
  std::ranges::transform(ranks.allreduce_each({spent.seconds.begin(), spent.seconds.end()}),
                         spent.seconds.begin(), [&](double sum) { return sum / ranks.size(); });
  spent.peak_bytes =
      static_cast<Index>(ranks.max(static_cast<double>(peak_memory(context.device()))));
  return spent;
}

void report_time(const Context& context) {
  const TimeSpent spent = time_spent(context);
  reset_time_account();
  reset_peak_memory(context.device());
  Texts parts;
  for (std::size_t i = 0; i < activity_names.size(); ++i) {
    parts.push_back(
        fmt::format("{} {}", activity_names.at(i), describe_seconds(spent.seconds.at(i))));
  }
  context.log.note("time: {}; peak memory {}", fmt::join(parts, ", "),
                   describe_bytes(spent.peak_bytes));
}

}  // namespace ff::jobs
