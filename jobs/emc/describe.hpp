#pragma once

#include "jobs/cli/console.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::jobs {

/// Says how a config, photons, a detector or CXI frames would be read. False for any other file.
bool describe_emc_file(const Path& path, const Log& log);

}  // namespace ff::jobs
