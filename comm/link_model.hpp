// The links between GPUs that the models of a job's time assume.
#pragma once

#include "kernels/core/shape.hpp"

namespace ff {

struct Link {
  double bytes_per_second;  ///< that each GPU can send
  double latency;           ///< in seconds

  [[nodiscard]] double seconds(Index bytes) const {
    return latency + static_cast<double>(bytes) / bytes_per_second;
  }
};

constexpr int gpus_in_node = 8;
constexpr Link nvlink{350e9, 20e-6};
constexpr Link infiniband{45e9, 50e-6};

/// The slowest link within any of the groups of that many consecutive ranks, of `all`.
inline Link link_among(int ranks, int all) {
  return all <= gpus_in_node || gpus_in_node % ranks == 0 ? nvlink : infiniband;
}

}  // namespace ff
