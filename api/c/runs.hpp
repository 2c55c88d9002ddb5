// Where a call runs.
#pragma once

#include "api/c/table.hpp"
#include "src/core/run.hpp"

namespace ff::api {

/// For a table's host, on that GPU or the CPU.
Run run_for(const fourfold_table& table, int gpu, void* stream);

/// Call it before any work. In a forked child, it leaves one thread, and refuses a GPU that is
/// lost.
void check_forks(int gpu);

/// Whether this process was forked from one that had used CUDA.
bool has_lost_gpu();

}  // namespace ff::api
