#include "src/tomo/geometry/angles.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/core/quantile.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {
namespace {

using std::numbers::pi;

/// Views that share one direction modulo pi.
struct Direction {
  double angle;
  std::vector<std::size_t> views;
};

/// In rising order, over one half turn.
std::vector<Direction> directions_of(const std::vector<double>& radians) {
  constexpr double same = 1e-6;
  std::vector<std::pair<double, std::size_t>> sorted;
  sorted.reserve(radians.size());
  for (const double angle : radians) {
    sorted.emplace_back(angle - pi * std::floor((angle + same / 2) / pi), sorted.size());
  }
  std::sort(sorted.begin(), sorted.end());
  std::vector<Direction> directions;
  for (const auto& [angle, view] : sorted) {
    if (directions.empty() || angle - directions.back().angle > same)
      directions.push_back({angle, {}});
    directions.back().views.push_back(view);
  }
  return directions;
}

double gap_after(const std::vector<Direction>& directions, std::size_t i) {
  const bool last = i + 1 == directions.size();
  return (last ? directions[0].angle + pi : directions[i + 1].angle) - directions[i].angle;
}

/// The unit in a title such as "theta (rad)" or "angle_rad". Degrees win where it has them too.
std::string unit_in_title(const std::string& title) {
  if (title.find("°") != std::string::npos) return "degrees";
  std::string unit;
  std::string before;
  for (const std::string& word : lower_words(title)) {
    if (word.starts_with("deg")) return "degrees";
    const bool named = word == "rad" || word == "rads" || word.starts_with("radian") ||
                       word == "mrad" || word.starts_with("millirad");
    if (named && before != "from" && before != "not") unit = word;
    before = word;
  }
  return unit;
}

}  // namespace

std::vector<double> read_angles(const ArraySource& list, bool radians) {
  const Shape& shape = list.shape();
  const Index count = element_count(shape);
  const bool one_axis = shape.empty() || *std::max_element(shape.begin(), shape.end()) == count;
  if (!one_axis || count > most_views) {
    throw InputError(
        fmt::format("{} is {}, but angles are one list of at most {} numbers.\nGive "
                    "one number per view, and write decimals with a point.",
                    list.name(), describe_shape(shape), most_views));
  }
  const std::string stated =
      list.info().units.empty() ? unit_in_title(list.info().title) : list.info().units;
  const std::string units = lower_case(stated);
  radians = radians || units.starts_with("rad");
  if (!radians && !units.empty() && !units.starts_with("deg") && units != "°" &&
      units != "undefined") {
    throw InputError(
        fmt::format("{} has the unit \"{}\", not degrees or radians.\nGive the angles "
                    "with --angles or --angle-range.",
                    list.name(), stated));
  }
  std::vector<double> angles = read_values<double>(list, whole_box(shape));
  for (double& angle : angles) {
    if (radians) angle /= radians_per_degree;
    if (std::abs(angle) < 1e9) continue;
    throw InputError(fmt::format("{}: the angle of view {} is {}.\nCorrect it.", list.name(),
                                 &angle - angles.data(), angle));
  }
  return angles;
}

std::vector<double> even_angles(Index count, double start, double stop, bool endpoint) {
  const auto steps = static_cast<double>(std::max<Index>(1, endpoint ? count - 1 : count));
  std::vector<double> angles(count);
  for (Index i = 0; i < count; ++i) {
    angles[i] = start + (stop - start) * static_cast<double>(i) / steps;
  }
  return angles;
}

std::vector<double> to_radians(std::vector<double> degrees) {
  for (double& angle : degrees) angle *= radians_per_degree;
  return degrees;
}

double widest_gap(const std::vector<double>& radians) {
  const std::vector<Direction> directions = directions_of(radians);
  double widest = 0;
  for (std::size_t i = 0; i < directions.size(); ++i) {
    widest = std::max(widest, gap_after(directions, i));
  }
  return widest;
}

Arc arc_of(const std::vector<double>& radians) {
  std::vector<double> halves = radians;
  for (double& angle : halves) angle /= 2;  // a turn becomes a half turn
  const std::vector<Direction> directions = directions_of(halves);
  std::size_t last = 0;
  for (std::size_t i = 0; i < directions.size(); ++i) {
    if (gap_after(directions, i) > gap_after(directions, last)) last = i;
  }
  return {2 * directions[(last + 1) % directions.size()].angle,
          2 * (pi - gap_after(directions, last))};
}

std::vector<double> angle_weights(const std::vector<double>& radians, bool fills_wedges) {
  const std::vector<Direction> directions = directions_of(radians);
  std::vector<double> gaps(directions.size());
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = gap_after(directions, i);
  const double usual = quantile(gaps, 0.5);
  const auto is_wedge = [&](double gap) {
    return gap > std::max(20 * radians_per_degree, 4 * pi / static_cast<double>(gaps.size()));
  };
  if (!fills_wedges) std::ranges::replace_if(gaps, is_wedge, usual);
  std::vector<double> weights(radians.size());
  for (std::size_t i = 0; i < directions.size(); ++i) {
    const double share = (gaps[(i + gaps.size() - 1) % gaps.size()] + gaps[i]) / 2;
    for (const std::size_t view : directions[i].views) {
      weights[view] = share / static_cast<double>(directions[i].views.size());
    }
  }
  return weights;
}

bool look_like_radians(const std::vector<double>& angles) {
  if (angles.size() < 16) return false;
  const auto [least, most] = std::ranges::minmax(angles);
  const double step = (most - least) / static_cast<double>(angles.size() - 1);
  return std::ranges::any_of(std::array{pi, 2 * pi}, [&](double turn) {
    return most - least > 0.99 * turn - 2 * step && most - least < 1.01 * turn + step;
  });
}

bool is_full_turn(const std::vector<double>& radians) {
  const double span = arc_of(radians).span;
  const double step = span / std::max(1.0, static_cast<double>(radians.size()) - 1);
  return 2 * pi - span < std::clamp(4 * step, 5 * radians_per_degree, pi - 1e-6);
}

std::vector<Index> in_order_of_angle(const std::vector<double>& degrees) {
  std::vector<Index> views(degrees.size());
  std::iota(views.begin(), views.end(), 0);
  std::ranges::sort(views, {}, [&](Index view) { return std::pair(degrees[view], view); });
  return views;
}

}  // namespace ff::tomo
