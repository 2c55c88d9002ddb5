// What --help prints.
#pragma once

#include "jobs/job.hpp"

namespace ff::jobs {

std::string list_of_commands(const std::vector<Command>& commands);

/// An option's default is its present value, unless its own help names one.
std::string help_of(const Command& command, const Options& options);

}  // namespace ff::jobs
