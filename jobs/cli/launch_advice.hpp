// What a job says at its start about how it was launched.
#pragma once

#include "jobs/job.hpp"

namespace ff::jobs {

/// Lists where each rank runs, and points out launches that waste cores or GPUs. Throws
/// InputError where the devices will not do; a command that computes nothing only gets a warning.
/// Collective.
void report_launch(const Context& context, bool computes);

}  // namespace ff::jobs
