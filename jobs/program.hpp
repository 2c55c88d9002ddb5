#pragma once

#include "comm/placement.hpp"
#include "jobs/job.hpp"

namespace ff::jobs {

/// Runs a command line, given without the program's name. Collective over all ranks.
void run_program(const Texts& arguments);

/// Runs a command as a step of another, on the devices that are already bound.
void run_step(const Context& context, const Texts& arguments);

std::string version();

/// Such as "GPU 0, NVIDIA H200" or "CPU, 8 threads".
std::string describe(const Placement& placement);

}  // namespace ff::jobs
