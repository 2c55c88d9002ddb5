// NCCL allocates GPU memory at a communicator's first collective, when the job's arrays already
// exist. So a memory plan must leave a reserve for it.
#pragma once

#include <vector>

#include "comm/placement.hpp"
#include "kernels/core/shape.hpp"

namespace ff {

/// The most communicators in which one rank reduces arrays, in a job of that many ranks.
int most_sum_groups(int ranks);

/// How many of a GPU's `free` bytes to reserve, if `ranks_on_gpu` ranks each use `groups`
/// communicators.
Index reserve_for_sums(int groups, int ranks_on_gpu, Index free);

/// The free bytes on this rank's device, less the reserve. The CPU needs no reserve.
Index free_for_arrays(const std::vector<Placement>& ranks, int own_rank);

/// As free_for_arrays, but with the largest reserve that any number of ranks would need.
Index free_with_more_ranks(const std::vector<Placement>& ranks, int own_rank);

}  // namespace ff
