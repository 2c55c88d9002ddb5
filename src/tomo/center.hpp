// The search for the column onto which the rotation axis projects.
#pragma once

#include "src/tomo/projection_reader.hpp"

namespace ff::tomo {

enum class CenterMethod : std::uint8_t {
  opposite_views,  ///< views half a turn apart are mirror images about the axis
  centroid,        ///< a view's centroid follows c + a cos t + b sin t, if the sample stays in view
  none,            ///< the angles span too little, or the views are blank: the detector's middle
};

struct Center {
  double column;
  CenterMethod method;
  double mismatch = 0;  ///< of opposite views: 0 for mirror images, 1 for unrelated ones
};

/// Reads only the few views that it needs, of `rows`. The result is rounded to 0.01 columns.
Center find_center(const Scan& scan, const Correction& correction, Range rows, Device device);

}  // namespace ff::tomo
