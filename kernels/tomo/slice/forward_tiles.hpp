// How the GPU's forward projector for parallel rays divides its work.
//
// The lines of voxels are cut into *bands*, and the views into *groups* that look in nearly one
// direction. A *tile* is the rays of a group that cross one stretch of a band's middle line. They
// stay close together throughout the band, so one short window of each line serves them all. The
// further apart the views are, the shorter the bands must be.
#pragma once

#include "kernels/tomo/slice/slice_tables.hpp"

namespace ff::tomo {

constexpr int group_views = 16;
constexpr int tile_rays = 32;  ///< of each view, at most
constexpr int most_band_lines = 512;
constexpr int product_taps = 16;  ///< a window has room for this many from any ray's position on

struct ForwardGroup {
  ForwardView views[group_views];  ///< padded with copies of the last, whose `view` is -1
  Fixed stretch;                   ///< the length of each tile's
  int tiles;
};

struct ForwardTile {
  Fixed start;  ///< of its stretch, in any band
  int group;
};

struct ForwardTiling {
  int bands = 0;
  std::vector<ForwardGroup> groups;
  std::vector<ForwardTile> tiles;
  int window = 0;  ///< the most positions that any tile needs of a line
};

/// A group takes more views only while its windows have at most `widest` positions.
ForwardTiling tile_forward(const SliceGeometry& geometry, int widest);

}  // namespace ff::tomo
