// The sizes and places that make a volume and a detector suit each other.
#pragma once

#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// The magnification of the origin in the first view; 1 for parallel rays.
double magnification(const Geometry& geometry);

/// The z of the point on the z axis that projects onto the detector's middle row, averaged over the
/// views. It is 0 if the axis projects nearly parallel to the rows.
double height_of_middle_row(const Geometry& geometry);

/// The least and the greatest such z among the views.
std::pair<double, double> travel_of(const Geometry& geometry);

/// The volume that covers that many columns, and all rows, of the first view.
Shape volume_covering(const Geometry& geometry, double columns);

/// The rows and columns of a detector that sees the whole volume from its present middle.
Shape detector_seeing(const Geometry& geometry);

}  // namespace ff::tomo
