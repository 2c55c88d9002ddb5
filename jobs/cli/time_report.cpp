#include "jobs/cli/time_report.hpp"

#include <fmt/ranges.h>

#include "comm/time_account.hpp"

namespace ff::jobs {

void report_time(const Context& context) {
  constexpr std::array names{"starting", "reading", "computing", "communication", "writing"};
  const TimeAccount own = take_time_account();
  const std::vector<double> sums = context.ranks.allreduce_each({own.begin(), own.end()});
  Texts parts;
  for (std::size_t i = 0; i < names.size(); ++i)
    parts.push_back(
        fmt::format("{} {}", names.at(i), describe_seconds(sums[i] / context.ranks.size())));
  const double peak = context.ranks.max(static_cast<double>(peak_memory(context.device())));
  reset_peak_memory(context.device());
  context.log.note("time: {}; peak memory {}", fmt::join(parts, ", "),
                   describe_bytes(static_cast<Index>(peak)));
}

}  // namespace ff::jobs
