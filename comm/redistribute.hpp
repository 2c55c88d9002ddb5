#pragma once

#include "comm/communicator.hpp"

namespace ff {

/// Gives each rank its box of an array in `to`, where it holds its box in `from`. Those in `from`
/// do not overlap, and all boxes span the last axis. Collective.
Array<float> redistribute(const Communicator& ranks, Array<float> part,
                          const std::vector<Box>& from, const std::vector<Box>& to);

}  // namespace ff
