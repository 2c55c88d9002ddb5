// The program's commands, from a table of settings to one of results.
#pragma once

#include "api/c/table.hpp"
#include "src/core/run.hpp"

namespace ff::api {

/// `command` is such as "mri weights".
void run_command(const std::string& command, const Run& run, const fourfold_table& settings,
                 fourfold_table& result);

}  // namespace ff::api
