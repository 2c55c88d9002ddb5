#pragma once

#include "jobs/job.hpp"

namespace ff::jobs {

/// Sets the options that the arguments give. Returns the command's help where they ask for it.
std::optional<std::string> parse_arguments(const Command& command, const Options& options,
                                           Texts arguments);

}  // namespace ff::jobs
