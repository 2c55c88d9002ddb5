// The hypotheses that compete for each frame. A *hypothesis* is a mode in a rotation, and a *mode*
// is one of the model's volumes or 2-D classes.
#pragma once

#include "src/emc/data/rotations.hpp"

namespace ff::emc {

/// With M rotating modes, mode m in rotation r is hypothesis r M + m. The still modes, which do not
/// rotate, follow with one hypothesis each, whose weight is the mean weight of a rotation.
struct Sampling {
  /// Hypotheses' numbers travel between ranks as float32, which must hold them exactly.
  static constexpr Index most_hypotheses = (Index{1} << 24) - 1;

  Rotations rotations;
  Index rotating_modes = 1;
  Index still_modes = 0;
  Group symmetry = axial_group(1);

  [[nodiscard]] Index modes() const { return rotating_modes + still_modes; }
  [[nodiscard]] Index count() const { return std::ssize(rotations) * rotating_modes + still_modes; }
  [[nodiscard]] double total_weight() const;
  [[nodiscard]] Hypothesis hypothesis(Index number) const;

  /// About the angle between neighbouring rotations in space, in radians.
  [[nodiscard]] double spacing() const;

  /// The rotations of one of several ranks.
  [[nodiscard]] Range rotations_of(int rank, int ranks) const;

  /// How many hypotheses that rank has.
  [[nodiscard]] Index count_of(int rank, int ranks) const;

  /// That rank's hypotheses, mode by mode. The last rank has those of the still modes.
  [[nodiscard]] std::vector<Hypothesis> hypotheses_of(int rank, int ranks) const;
};

}  // namespace ff::emc
