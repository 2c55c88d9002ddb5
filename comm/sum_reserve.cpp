#include "comm/sum_reserve.hpp"

#include <algorithm>

#include "kernels/core/device.hpp"

namespace ff {
namespace {

/// A rank of a grid has one communicator for its row and one for its column.
constexpr int groups_in_grid = 2;

Index free_beside_groups(int groups, const std::vector<Placement>& ranks, int own_rank) {
  if (ranks.at(own_rank).gpu < 0) return free_memory(Device::cpu);
  const Index free = free_memory(Device::cuda);
  const auto ranks_on_gpu = std::ranges::count_if(
      ranks, [&](const Placement& other) { return ranks.at(own_rank).shares_memory_with(other); });
  return free - reserve_for_sums(groups, static_cast<int>(ranks_on_gpu), free);
}

}  // namespace

// A prime number of ranks makes only one row or one column.
int most_sum_groups(int ranks) {
  for (int rows = 2; rows * rows <= ranks; ++rows) {
    if (ranks % rows == 0) return groups_in_grid;
  }
  return ranks > 1 ? 1 : 0;
}

// NCCL's users report 0.5 to 1.6 GB for a group. Its buffers grow with the links between the cards,
// of which small cards have few, and those must keep room for the job: hence an eighth at most.
Index reserve_for_sums(int groups, int ranks_on_gpu, Index free) {
  constexpr Index bytes_per_group = 2'000'000'000;
  return groups * std::min(ranks_on_gpu * bytes_per_group, free / 8);
}

Index free_for_arrays(const std::vector<Placement>& ranks, int own_rank) {
  return free_beside_groups(most_sum_groups(static_cast<int>(ranks.size())), ranks, own_rank);
}

Index free_with_more_ranks(const std::vector<Placement>& ranks, int own_rank) {
  return free_beside_groups(groups_in_grid, ranks, own_rank);
}

}  // namespace ff
