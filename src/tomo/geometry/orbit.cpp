#include "src/tomo/geometry/orbit.hpp"

#include <fmt/format.h>

#include "src/tomo/geometry/angles.hpp"

namespace ff::tomo {
namespace {

/// A source may lie this far from the circle, as a share of the radius.
constexpr double loosest_fit = 5e-3;

/// The filter runs along the rows, which may leave the circle's plane by this many degrees.
constexpr double steepest_rows = 10;

template <class Distance>
Vector3 farthest(const std::vector<Vector3>& points, Distance distance) {
  return *std::max_element(points.begin(), points.end(),
                           [&](Vector3 a, Vector3 b) { return distance(a) < distance(b); });
}

/// Moves the circle to pass through three points that lie far apart, if there are such.
void fit_three_points(const std::vector<Vector3>& points, Orbit& orbit) {
  const Vector3 first = points[0];
  const Vector3 a = farthest(points, [&](Vector3 point) { return length(point - first); }) - first;
  const Vector3 b =
      farthest(points, [&](Vector3 point) { return length(cross(a, point - first)); }) - first;
  const Vector3 normal = cross(a, b);
  if (length(normal) <= 1e-4 * dot(a, a)) return;
  orbit.axis = unit(normal);
  orbit.center = first + 0.5 / dot(normal, normal) * cross(dot(a, a) * b - dot(b, b) * a, normal);
}

/// Sets the radius, and returns the farthest that a point lies from the circle, over that radius.
double misfit(const std::vector<Vector3>& points, Orbit& orbit) {
  orbit.radius = length(points[0] - orbit.center);
  double worst = 0;
  for (const Vector3& point : points) {
    const Vector3 offset = point - orbit.center;
    worst = std::max(worst, std::hypot(dot(offset, orbit.axis),
                                       length(across(orbit.axis, offset)) - orbit.radius));
  }
  return orbit.radius > 0 ? worst / orbit.radius : INFINITY;
}

/// Whether the detector moves steadily along the axis, over more than a turn. Parallel rays do not
/// show that.
bool is_helical(const Geometry& geometry, const Orbit& orbit) {
  const auto height = [&](std::size_t view) {
    return dot(geometry.views[view].middle - geometry.views[0].middle, orbit.axis);
  };
  const std::size_t last = geometry.views.size() - 1;
  const double travel = height(last);
  double turned = 0;
  for (std::size_t view = 1; view <= last; ++view) {
    turned +=
        std::remainder(orbit.radians[view] - orbit.radians[view - 1], 360 * radians_per_degree);
    if (std::abs(height(view) - travel * static_cast<double>(view) / static_cast<double>(last)) >
        0.1 * std::abs(travel))
      return false;
  }
  return std::abs(turned) > 370 * radians_per_degree &&
         std::abs(travel) > 0.25 * static_cast<double>(geometry.rows) * length(geometry.views[0].v);
}

}  // namespace

Orbit fit_orbit(const Geometry& geometry) {
  const bool cone = geometry.beam == Beam::cone;
  std::vector<Vector3> points;
  points.reserve(geometry.views.size());
  for (const ViewVectors& view : geometry.views) points.push_back(cone ? view.ray : unit(view.ray));

  Orbit orbit;
  std::vector<Vector3> upward = points;  // a ray's sign does not matter
  for (Vector3& point : upward) {
    if (!cone && point.z < -loosest_fit) point = -1 * point;
  }
  orbit.center.z = upward[0].z;
  double worst = misfit(upward, orbit);
  Orbit other = orbit;
  fit_three_points(points, other);
  if (const double closer = misfit(points, other); worst > 1e-5 && closer < worst / 2) {
    orbit = other;
    worst = closer;
  } else {
    points = upward;
  }
  if (worst > loosest_fit) {
    Orbit none;
    none.fault = cone ? "the source's path is not a circle" : "the rays do not turn about one axis";
    return none;
  }

  const Vector3 zero = unit(points[0] - orbit.center);
  double steepest = 0;
  for (std::size_t view = 0; view < points.size(); ++view) {
    const Vector3 outward = unit(across(orbit.axis, points[view] - orbit.center));
    orbit.outward.push_back(outward);
    orbit.radians.push_back(std::atan2(dot(cross(zero, outward), orbit.axis), dot(zero, outward)));
    steepest = std::max(steepest, std::abs(dot(unit(geometry.views[view].u), orbit.axis)));
  }
  steepest = std::asin(std::min(steepest, 1.0)) / radians_per_degree;
  if (steepest > steepest_rows + 1e-6) {
    orbit.fault =
        fmt::format("the detector's rows leave the plane of rotation by {:.0f} degrees", steepest);
  }
  if (!cone && is_helical(geometry, orbit)) orbit.fault = "the scan is helical";
  if (!cone) orbit.center = {};
  return orbit;
}

double axis_column(const Geometry& geometry, const Orbit& orbit, const ViewVectors& view) {
  const Vector3 normal = cross(orbit.axis, geometry.ray_through(view, orbit.center));
  return middle_of(geometry.columns) +
         dot(normal, orbit.center - view.middle) / dot(normal, view.u);
}

double mirrored_columns(const Geometry& geometry) {
  const auto columns = static_cast<double>(geometry.columns);
  const double offset =
      axis_column(geometry, fit_orbit(geometry), geometry.views[0]) - middle_of(geometry.columns);
  return columns + 2 * std::round(std::fmin(std::abs(offset), columns / 2));
}

double covered_radius(const Geometry& geometry, const Orbit& orbit, bool both_halves) {
  double radius = INFINITY;
  for (const ViewVectors& view : geometry.views) {
    const auto inside = [&](double column, double sign) {
      const Vector3 edge = geometry.pixel_at(view, middle_of(geometry.rows), column);
      const Vector3 normal = unit(cross(orbit.axis, geometry.ray_through(view, edge)));
      return std::copysign(1, sign * dot(normal, view.u)) * dot(normal, orbit.center - edge);
    };
    const double left = inside(-0.5, 1);
    const double right = inside(static_cast<double>(geometry.columns) - 0.5, -1);
    radius = std::fmin(radius, both_halves ? std::max(left, right) : std::min(left, right));
  }
  return radius;
}

}  // namespace ff::tomo
