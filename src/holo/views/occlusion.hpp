// Reversing both axes of a grid negates every disparity, and shows only where one thing hides
// another: what stays in sight must be the nearer.
#pragma once

#include "src/holo/views/grey_views.hpp"

namespace ff::holo {

/// Places where two surfaces meet in one pixel, by which of them is seen there.
struct OcclusionVotes {
  Index larger = 0;  ///< disparity
  Index smaller = 0;
};

/// Maps the two ends of the sample's middle row and column, and moves each to the opposite end. Of
/// a single line it takes views near the ends.
OcclusionVotes count_occlusions(GreyViews& views, const GridSample& sample, const Shape& size,
                                Device device);

}  // namespace ff::holo
