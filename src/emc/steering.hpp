// Annealing that needs no tuning. The mutual information between frames and orientations is led
// from 2 nats to nearly its most, by a factor on beta. The centre of a frame finds its rough
// orientation, but its interpolation error then hides the fine one, so bright pixels weigh less
// towards the end.
#pragma once

#include "src/core/state.hpp"

namespace ff::emc {

struct Steering {
  Index horizon = 1;      ///< the iterations that the course takes; any more stay at its end
  double head_start = 0;  ///< the share of the course that is skipped, for a given start model
  double gain = 1;        ///< on each frame's first beta

  /// From 0.3 to 1.3, after that many iterations.
  [[nodiscard]] double pixel_exponent(Index done) const;

  /// Takes the information of the iteration that followed `done` others. `most` is ln(hypotheses),
  /// and beyond `most_gain` every beta is 1.
  void steer(Index done, double information, double most, double most_gain);

  void visit(State& state);

 private:
  [[nodiscard]] double progress(Index done) const;
};

}  // namespace ff::emc
