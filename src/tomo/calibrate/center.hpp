// The search for the column onto which the rotation axis projects.
#pragma once

#include "src/tomo/prepare/projection_reader.hpp"

namespace ff::tomo {

enum class CenterMethod : std::uint8_t {
  opposite_views,  ///< views half a turn apart are mirror images about the axis
  ray_pairs,       ///< rays that are seen twice agree
  mean_view,       ///< the mean over a full turn is its own mirror image, for any beam
  centroid,        ///< a view's centroid follows c + a cos t + b sin t, if the sample stays in view
  none,            ///< the angles span too little, or the views are blank: the detector's middle
};

struct Center {
  double column;
  CenterMethod method;
  double mismatch = 0;  ///< of opposite views: 0 for mirror images, 1 for unrelated ones
};

/// Finds the centre from the file's `rows`, unbinned, and reads only the views that it needs.
/// `level_rays` says that the rays are parallel and cross the axis at right angles; other beams
/// need a full turn. The result is rounded to 0.01 columns.
Center find_center(const Scan& scan, const Correction& correction, Range rows, bool level_rays,
                   Device device);

/// A weighted sum of views that estimates the view in some direction.
struct Estimate {
  std::vector<std::pair<Index, double>> terms;
  double reach = 0;  ///< to the farthest of them, in radians
};

/// Two estimates of opposite views, such as where a half turn's ends meet, if the views come that
/// near.
std::optional<std::array<Estimate, 2>> opposite_views(const std::vector<double>& radians);

/// The Gaussian, in columns, after which views can be extrapolated over that many radians.
double blur_for(double reach, Index columns);

}  // namespace ff::tomo
