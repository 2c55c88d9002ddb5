// The program's commands, from a table of settings to one of results.
#pragma once

#include "api/c/table.hpp"

namespace ff::api {

/// `command` is such as "mri recon".
void run_command(const std::string& command, const fourfold_table& settings, int gpu, void* stream,
                 fourfold_table& result);

}  // namespace ff::api
