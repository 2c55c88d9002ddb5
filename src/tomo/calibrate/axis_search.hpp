// The search for the centre, the roll and the turning direction that make rays agree which are seen
// twice.
#pragma once

#include "src/tomo/calibrate/ray_pairs.hpp"
#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {

/// The search's limit, which filtered back-projection can still take.
constexpr double steepest_roll = 9 * radians_per_degree;

struct AxisQuestion {
  std::optional<double> roll;  ///< in radians, if it is known; otherwise it is searched for
  bool may_reverse = false;    ///< the angles' sign is in doubt
  /// The sample holds one pair of opposite views, in which a fixed pattern cannot be told from the
  /// object.
  bool one_pair = false;
};

struct AxisFit {
  AxisTrial axis;
  double mismatch;          ///< PairCost along the best line
  int direction = 1;        ///< -1 on clear evidence that the stage turns against the angles
  double other_way = 1;     ///< the cost with the other direction, over that with this one
  bool has_roll = false;    ///< the views show a roll that matters
  bool shows_roll = false;  ///< they would have shown one
};

/// Nothing where no ray is seen twice, or no centre makes the pairs agree.
std::optional<AxisFit> fit_axis(const ScanSample& smoothed, PairGeometry geometry,
                                const AxisQuestion& question);

}  // namespace ff::tomo
