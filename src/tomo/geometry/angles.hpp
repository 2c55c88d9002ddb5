// Lists of rotation angles.
#pragma once

#include <numbers>
#include <vector>

#include "src/core/arrays/array_source.hpp"

namespace ff::tomo {

constexpr double radians_per_degree = std::numbers::pi / 180;

/// Returns degrees. The list is in radians where `radians`, its own units or its title say so.
std::vector<double> read_angles(const ArraySource& list, bool radians);

/// `count` even steps from `start` towards `stop`, which is the last angle only with `endpoint`.
std::vector<double> even_angles(Index count, double start, double stop, bool endpoint);

std::vector<double> to_radians(std::vector<double> degrees);

/// The widest gap between neighbouring directions, taken modulo pi. In radians.
double widest_gap(const std::vector<double>& radians);

/// The shortest arc of the circle that contains all angles, in radians.
struct Arc {
  double start;
  double span;
};

Arc arc_of(const std::vector<double>& radians);

/// Each view's quadrature weight: half of the gap between its neighbours, modulo pi. Views that
/// look the same way, or the opposite way, divide their weight equally. The weights add up to pi
/// if they fill a missing wedge, which is a gap of over 20 degrees and 4 mean steps. Otherwise that
/// counts as a usual gap.
std::vector<double> angle_weights(const std::vector<double>& radians, bool fills_wedges = true);

/// Whether many angles span pi or 2 pi, to within a step or two.
bool look_like_radians(const std::vector<double>& angles);

/// Whether the views leave a gap of no more than a few steps in the circle.
bool is_full_turn(const std::vector<double>& radians);

/// The views' numbers.
std::vector<Index> in_order_of_angle(const std::vector<double>& degrees);

}  // namespace ff::tomo
