#include "jobs/tomo/geometry_settings.hpp"

#include <cmath>

#include "src/tomo/angles.hpp"

namespace ff::jobs {

void AngleSettings::declare(Options& options) {
  options.add("angles", angles, "One angle per view, in degrees").path();
  options.add("angle-range", range, "Evenly spaced angles, in degrees")
      .shown_as("START,STOP")
      .length({2})
      .within(-1e9, 1e9);
  options.add("endpoint", endpoint, "The last view lies at STOP, not a step before it");
  options.add("radians", radians, "Angles are in radians");
}

std::vector<double> AngleSettings::degrees(Index count) const {
  if (!angles.empty() && !range.empty()) {
    throw InputError("--angles and --angle-range both give the angles.\nDrop one of them.");
  }
  if (!angles.empty()) return tomo::read_angles(*io::open_array(angles), radians);
  if (range.empty()) return tomo::even_angles(count, 0, 180, endpoint);
  const double unit = radians ? 1 / tomo::radians_per_degree : 1;
  return tomo::even_angles(count, range[0] * unit, range[1] * unit, endpoint);
}

void AngleSettings::check_unit(const std::vector<double>& degrees, const Console& console) {
  const auto [least, most] = std::minmax_element(degrees.begin(), degrees.end());
  const double span = *most - *least;
  if (degrees.size() > 2 && span < 6.5) {
    console.warn("the angles span only {:g} degrees; if they are radians, add --radians", span);
  } else if (span > 20 * 360) {
    console.warn("the angles span {:.0f} turns; were degrees taken for radians?", span / 360);
  }
}

void GeometrySettings::declare(Options& options, const std::string& usual_center) {
  constexpr double shortest = 1e-15;
  options
      .add(
          "center", center,
          "The column onto which the axis projects, counted from 0 (default: " + usual_center + ")")
      .within(-tomo::longest_side, 2 * tomo::longest_side);
  options.add("beam", beam, Choices<Beam>{{"parallel", Beam::parallel}},
              "The beam's shape (default: parallel)");
  options
      .add("vectors", vectors, "ASTRA's 12 numbers per view, in place of angles, centre and pixel")
      .path();
  options.add("pixel", pixel, "The detector pixel's sides, in any unit of length (default: 1)")
      .shown_as("S|V,U")
      .length({1, 2})
      .within(shortest, 1 / shortest);
  options
      .add("voxel", voxel,
           "The voxel's sides, in the same unit (default: the pixel's; 1 with --vectors)")
      .shown_as("S|Z,Y,X")
      .length({1, 3})
      .within(shortest, 1 / shortest);
}

void GeometrySettings::check(const AngleSettings& angles) const {
  if (vectors.empty() || (!angles.given() && !center && pixel.empty())) return;
  throw InputError(
      "--vectors already gives the angles, the centre and the pixel size.\nDrop "
      "--angles, --angle-range, --center and --pixel.");
}

void GeometrySettings::describe_views(const std::vector<double>& degrees,
                                      tomo::Geometry& geometry) {
  const tomo::PixelSize size =
      pixel.empty() ? tomo::PixelSize{} : tomo::PixelSize{pixel.front(), pixel.back()};
  const double middle = tomo::middle_of(geometry.columns);
  geometry.views = vectors.empty()
                       ? tomo::circular_views(degrees, size, center.value_or(middle) - middle)
                       : tomo::read_vectors(*io::open_array(vectors));
  const tomo::Vector3 ray = geometry.views.at(0).ray;
  const double length = std::hypot(ray.x, ray.y, ray.z);
  if (!beam && length > 2) {
    throw InputError(fmt::format(
        "{}: the first vector is {:g} long, like a cone beam's source position, and only parallel "
        "beams are supported.\nIf it is a ray's direction, add --beam parallel.",
        vectors, length));
  }
  beam = Beam::parallel;
  geometry.voxel = voxel.empty()
                       ? tomo::Vector3{size.width, size.width, size.height}
                       : tomo::Vector3{voxel.back(), voxel[voxel.size() / 2], voxel.front()};
}

}  // namespace ff::jobs
