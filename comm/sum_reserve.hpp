// NCCL takes its GPU memory at a group's first sum, when the job's arrays are already made. So a
// plan must leave that much free.
#pragma once

#include <vector>

#include "comm/placement.hpp"
#include "kernels/core/shape.hpp"

namespace ff {

/// The most groups that one of so many ranks sums in.
int most_sum_groups(int ranks);

/// The bytes to leave of a GPU's `free` ones, where `ranks_on_gpu` each sum in so many groups.
Index reserve_for_sums(int groups, int ranks_on_gpu, Index free);

/// What is free on the device of this rank, less the reserve. The CPU needs none.
Index free_for_arrays(const std::vector<Placement>& ranks, int own_rank);

/// The same, less the reserve of a job with any number of ranks.
Index free_with_more_ranks(const std::vector<Placement>& ranks, int own_rank);

}  // namespace ff
