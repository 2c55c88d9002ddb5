// A model of the time that an iterative method's step takes on a cluster of H200s.
#pragma once

#include "src/tomo/decomposition.hpp"

namespace ff::tomo {

/// In seconds, for the slowest rank.
struct StepTime {
  double computing = 0;
  double waiting = 0;  ///< for the exchanges that its computing does not hide

  [[nodiscard]] double total() const { return computing + waiting; }
};

/// For one forward and one back-projection of a pass. A node has 8 GPUs.
StepTime modelled_step(const Geometry& geometry, const Shares& shares, GridShape grid,
                       BackProjection back);

}  // namespace ff::tomo
