// The explanations that compete for each frame.
#pragma once

#include "src/emc/data/rotations.hpp"

namespace ff::emc {

/// Mode m in rotation r is state r M + m. The modes that do not rotate follow, each with the mean
/// weight of a rotation.
struct Sampling {
  /// States travel between ranks as float32 numbers.
  static constexpr Index most_hypotheses = (Index{1} << 24) - 1;

  Rotations rotations;
  Index rotating_modes = 1;
  Index still_modes = 0;
  Group symmetry = axial_group(1);

  [[nodiscard]] Index modes() const { return rotating_modes + still_modes; }
  [[nodiscard]] Index count() const { return std::ssize(rotations) * rotating_modes + still_modes; }
  [[nodiscard]] double total_weight() const;
  [[nodiscard]] Hypothesis hypothesis(Index number) const;

  /// The rotations of one of several ranks.
  [[nodiscard]] Range rotations_of(int rank, int ranks) const;

  /// How many states it has.
  [[nodiscard]] Index count_of(int rank, int ranks) const;

  /// Its states, mode by mode. The last rank has those that do not rotate.
  [[nodiscard]] std::vector<Hypothesis> hypotheses_of(int rank, int ranks) const;
};

}  // namespace ff::emc
