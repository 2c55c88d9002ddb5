#include "src/tomo/geometry/angle_settings.hpp"

#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {

void AngleSettings::declare(Options& options) {
  options.heading("Geometry");
  options.add("angle-range", range, "Evenly spaced angles, in degrees")
      .shown_as("START,STOP")
      .length({2})
      .within(-1e9, 1e9);
  options.add("endpoint", endpoint, "The last view lies at STOP, not a step before it");
  options.add("radians", radians, "Angles are in radians");
}

std::vector<double> AngleSettings::degrees(Index count, double usual_span) const {
  refuse_rivals({{"angles", list != nullptr}, {"angle-range", !range.empty()}}, "the angles");
  if (list) return read_angles(*list, radians);
  if (range.empty()) return even_angles(count, 0, usual_span, endpoint);
  const double unit = radians ? 1 / radians_per_degree : 1;
  return even_angles(count, range[0] * unit, range[1] * unit, endpoint);
}

void AngleSettings::check_unit(const std::vector<double>& degrees, const Log& log) {
  const auto [least, most] = std::minmax_element(degrees.begin(), degrees.end());
  const double span = *most - *least;
  if (degrees.size() > 2 && span < 6.5) {
    log.warn("the angles span only {:g} degrees; if they are radians, add --radians", span);
  } else if (span > 20 * 360) {
    log.warn("the angles span {:.0f} turns; were degrees taken for radians?", span / 360);
  }
}

}  // namespace ff::tomo
