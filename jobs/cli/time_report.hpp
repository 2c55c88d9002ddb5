#pragma once

#include "jobs/job.hpp"

namespace ff::jobs {

/// Says where the time since the last report has gone, as a mean over the ranks, and the most
/// memory that one of them has held. Collective.
void report_time(const Context& context);

}  // namespace ff::jobs
