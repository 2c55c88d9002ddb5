// How ranks divide a scan: a grid whose rows are slabs and whose columns are ranges of views.
#pragma once

#include "comm/partition.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

enum class Split : std::uint8_t { automatic, angles, slabs };

/// What a job computes, which decides how slabs may be cut.
enum class Task : std::uint8_t {
  project,      ///< about z, slabs of rows, and neighbours may both read a slice; else as `iterate`
  backproject,  ///< slabs of slices; neighbours may both read a row
  iterate,      ///< slabs of slices, which share no row or else all of them
  couple,       ///< iterate with a penalty that ties neighbouring slices, so with no slabs
};

struct Share {
  Range views;
  Range rows;
  Range slices;
  Range new_rows = rows;  ///< those that no earlier slab holds
  Range all_rows = rows;  ///< this and the next of all slabs together
  Range all_slices = slices;
  bool partial = false;  ///< all slabs hold the same rows, and their projections add up
};

/// Whether each slice is a problem of its own, with one row of the detector.
bool is_separable(const Geometry& geometry);

/// The grids that suit a task, the fastest first. For `automatic` that has as many slabs of at
/// least 16 planes as divide the ranks evenly, since slabs need no sum of the volume; but none
/// where they would share many rows. Throws InputError where `slabs` cannot be had.
std::vector<GridShape> grids_for(const Geometry& geometry, Task task, Split split, int ranks);

/// What all ranks together hold at one time.
struct Pass {
  Range views;
  Range slices;
};

class Decomposition {
 public:
  Decomposition(const Geometry& geometry, Task task, GridShape grid, Pass pass);

  /// Of the whole job, on the fastest grid.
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

/// The least range that holds both.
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
