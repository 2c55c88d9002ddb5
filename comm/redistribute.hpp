#pragma once

#include "comm/communicator.hpp"

namespace ff {

/// Moves a distributed array to another layout: rank r gives box from[r] in `part`, and gets box
/// to[r]. The boxes in `from` do not overlap, and all boxes span the last axis. Collective.
Array<float> redistribute(const Communicator& ranks, Array<float> part,
                          const std::vector<Box>& from, const std::vector<Box>& to);

}  // namespace ff
