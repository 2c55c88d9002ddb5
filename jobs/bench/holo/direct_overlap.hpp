// A pixel of overlap-add's ray plane in float64, from the formulas of docs/holo-methods.md.
#pragma once

#include "jobs/bench/holo/direct_sum.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {

/// With phases per point, for square pixels and views of the hologram's size.
struct DirectOverlap {
  const Optics& optics;
  Index channel;
  std::function<double(int view, Index pixel)> amplitude;
  std::function<double(int view, Index pixel)> disparity;
  std::function<double(Index pixel)> random_turns;

  [[nodiscard]] Exact at(Index pixel) const;
};

}  // namespace ff::holo
