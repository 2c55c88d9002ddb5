// What a job says at its start about how it was launched.
#pragma once

#include "jobs/job.hpp"

namespace ff::jobs {

/// Lists where each rank runs, and points out launches that waste cores or GPUs.
void report_launch(const Context& context);

}  // namespace ff::jobs
