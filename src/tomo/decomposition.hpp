// How ranks divide a scan. They form a grid: each row of it takes a *slab* (a range of the volume's
// slices), and each column a range of views. Below, "rows" are the detector's.
#pragma once

#include "comm/partition.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

enum class Split : std::uint8_t { automatic, angles, slabs };

/// What a job computes, which decides how slabs may be cut.
enum class Task : std::uint8_t {
  /// Forward projection. If is_about_z, slabs divide the rows, and neighbours may both read a
  /// slice; otherwise they are as for `iterate`.
  project,
  /// Slabs divide the slices, and neighbours may both read a row.
  backproject,
  /// Slabs divide the slices. Each has its own rows if is_separable, and otherwise all rows.
  iterate,
  /// Iteration with a penalty that ties neighbouring slices, so there is only one slab.
  couple,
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
};

/// Whether each slice is a problem of its own, with one row of the detector.
bool is_separable(const Geometry& geometry);

/// The grids of ranks that suit a task, the fastest first. For `automatic`, the first has as many
/// slabs of at least 16 slices (or rows) as divide the ranks evenly, since slabs need no allreduce
/// of the volume; but only one slab if they would share many rows. Throws InputError if `slabs` is
/// not possible.
std::vector<GridShape> grids_for(const Geometry& geometry, Task task, Split split, int ranks);

/// What all ranks together hold at one time.
struct Pass {
  Range views;
  Range slices;
};

/// Every rank's share of one pass.
class Decomposition {
 public:
  Decomposition(const Geometry& geometry, Task task, GridShape grid, Pass pass);

  /// Divides the whole job as one pass, on the fastest grid.
  Decomposition(const Geometry& geometry, Task task, Split split, int ranks);

  [[nodiscard]] GridShape grid() const { return grid_; }
  [[nodiscard]] const Share& share(int rank) const { return shares_.at(rank); }
  [[nodiscard]] const std::vector<Share>& shares() const { return shares_; }

 private:
  GridShape grid_;
  std::vector<Share> shares_;
};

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

}  // namespace ff::tomo
