// How ranks divide a scan. They form a grid: each row of it takes a *slab* (a range of the volume's
// slices), and each column a range of views. Below, "rows" are the detector's.
#pragma once

#include "comm/communicator.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

enum class Split : std::uint8_t { automatic, angles, slabs };

/// What a job computes, which decides how slabs may be cut.
enum class Task : std::uint8_t {
  /// Forward projection. If is_about_z, slabs divide the rows, and neighbours may both read a
  /// slice; otherwise they divide the slices, and each has all rows.
  project,
  /// Slabs divide the slices, and neighbours may both read a row.
  backproject,
  /// Slabs divide both the slices and the rows. The ranks of a slab divide its slices again.
  iterate,
};

/// One rank's part of a pass: its views, detector rows and slices.
struct Share {
  Range views;
  Range rows;
  Range slices;
  Range new_rows = rows;  ///< those of its rows that no earlier slab holds
  Range all_rows = rows;  ///< the rows of all slabs together, and next their slices
  Range all_slices = slices;
  bool partial = false;  ///< all slabs hold the same rows, and their projections add up

  /// Its slab casts its `shadow` on the rows of others too, so they exchange bands (see bands.hpp).
  bool banded = false;
  Range shadow = rows;

  /// The slices that it has of an iterative method's vectors: a part of the slab if that is
  /// `in_pieces`, and otherwise all.
  Range piece = slices;
  bool in_pieces = false;
};

/// Those views with all rows, and the whole volume.
inline Share share_with(const Geometry& geometry, Range views) {
  return {views, {0, geometry.rows}, {0, geometry.volume[0]}};
}

/// Every rank's share of one pass.
using Shares = std::vector<Share>;

/// The shares of one column of the grid, which have the same views.
Shares column_of(const Shares& shares, GridShape grid, int column);

std::vector<Range> slices_of(const Shares& shares);

/// NCCL takes only equal pieces, so a slab counts as this many slices, and its last pieces may be
/// short or empty.
inline Index padded_slices(Range slab, int pieces) {
  return ceil_div(slab.size(), pieces) * pieces;
}

/// The ranks whose pieces make up the volume.
inline const Communicator& piece_holders(const Share& share, const RankGrid& grid) {
  return share.in_pieces ? grid.all : grid.column;
}

/// Whether each slice is a problem of its own, with one row of the detector.
bool is_separable(const Geometry& geometry);

/// The grids of ranks that suit a task, the fastest first. For `automatic`, the first has as many
/// slabs of at least 16 slices (or rows) as divide the ranks evenly, since slabs need no allreduce
/// of the volume; but only one slab if they would share many rows.
std::vector<GridShape> grids_for(const Geometry& geometry, Task task, Split split, int ranks);

/// What all ranks together hold at one time.
struct Pass {
  Range views;
  Range slices;
};

Shares decompose(const Geometry& geometry, Task task, GridShape grid, Pass pass);

/// The rows in which some view can see these slices.
Range rows_touching(const Geometry& geometry, Range slices);

/// The smallest range that contains both.
inline Range hull_of(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

inline Box projection_box(const Geometry& geometry, const Share& share) {
  return {share.views, share.rows, {0, geometry.columns}};
}

inline Box volume_box(const Geometry& geometry, const Share& share) {
  return {share.slices, {0, geometry.volume[1]}, {0, geometry.volume[2]}};
}

inline Box piece_box(const Geometry& geometry, const Share& share) {
  return volume_box(geometry, {{}, {}, share.piece});
}

}  // namespace ff::tomo
