#include "src/mri/calibrate/spokes.hpp"

namespace ff::mri {
namespace {

constexpr Index shortest_half = 6;
constexpr Index longest_half = 32;

/// The spoke whose sample nearest to k = 0 is `centre`, if there is one.
std::optional<Spoke> spoke_around(const Trajectory& positions, Index centre) {
  const auto step_between = [&](Index first, Index last) {
    const KPoint span = positions[last] - positions[first];
    const auto steps = static_cast<double>(last - first);
    return KPoint{span.x / steps, span.y / steps, 0};
  };
  const KPoint at = positions[centre];
  KPoint step = step_between(centre - shortest_half, centre + shortest_half);
  const double length = length_of(step);
  if (length == 0 || length_of(at) > 2.5 * length) return std::nullopt;
  const auto on_line = [&](Index i) {
    if (i < 0 || i >= std::ssize(positions) || std::abs(i - centre) > longest_half) return false;
    const auto steps = static_cast<double>(i - centre);
    return length_of(positions[i] - KPoint{at.x + steps * step.x, at.y + steps * step.y, 0}) <
           0.05 * length;
  };
  Range samples{centre, centre + 1};
  while (on_line(samples.begin - 1)) --samples.begin;
  while (on_line(samples.end)) ++samples.end;
  if (std::min(centre - samples.begin, samples.end - 1 - centre) < shortest_half)
    return std::nullopt;
  step = step_between(samples.begin, samples.end - 1);
  const double ahead = -(at.x * step.x + at.y * step.y) / (step.x * step.x + step.y * step.y);
  return Spoke{samples,
               step,
               {at.x + ahead * step.x, at.y + ahead * step.y, 0},
               static_cast<double>(centre - samples.begin) + ahead};
}

}  // namespace

std::vector<Spoke> find_spokes(const Trajectory& positions) {
  const auto square = [&](Index i) {
    return positions[i].x * positions[i].x + positions[i].y * positions[i].y;
  };
  std::vector<Spoke> spokes;
  for (Index i = shortest_half; i + shortest_half < std::ssize(positions); ++i) {
    if (square(i) >= square(i - 1) || square(i) > square(i + 1)) continue;
    if (const std::optional<Spoke> spoke = spoke_around(positions, i)) spokes.push_back(*spoke);
  }
  return spokes;
}

}  // namespace ff::mri
