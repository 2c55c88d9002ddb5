// The circle on which a scan's source runs, as filtered back-projection needs it.
#pragma once

#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// Parallel rays count as a source at the tip of their unit vector, and turn about the origin.
struct Orbit {
  Vector3 center;
  Vector3 axis{0, 0, 1};
  double radius = 0;
  std::vector<Vector3> outward;  ///< unit vectors from the centre to each view's source
  std::vector<double> radians;   ///< about the axis

  /// Empty where filtered back-projection applies; otherwise why it does not.
  std::string fault;
};

Orbit fit_orbit(const Geometry& geometry);

/// The column onto which the axis projects, level with the detector's middle row.
double axis_column(const Geometry& geometry, const Orbit& orbit, const ViewVectors& view);

/// The width in columns of the detector together with its mirror image about the axis, in the first
/// view.
double mirrored_columns(const Geometry& geometry);

/// The radius of the field of view: the least distance, over all views, from the axis to the planes
/// of rays through the detector's left and right edges. With `both_halves`, only the farther of
/// each view's two counts.
double covered_radius(const Geometry& geometry, const Orbit& orbit, bool both_halves);

}  // namespace ff::tomo
