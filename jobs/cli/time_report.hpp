#pragma once

#include "comm/time_account.hpp"
#include "jobs/job.hpp"

namespace ff::jobs {

inline constexpr std::array activity_names{"starting", "reading", "computing", "communication",
                                           "writing"};

struct TimeSpent {
  TimeAccount seconds{};  ///< the mean over the ranks
  Index peak_bytes = 0;   ///< the most memory that one of them has held
};

/// Since the last report. Collective.
TimeSpent time_spent(const Context& context);

/// Says that, and starts a new account. Collective.
void report_time(const Context& context);

}  // namespace ff::jobs
