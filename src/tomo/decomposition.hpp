// How ranks divide a scan: a grid whose rows are slabs and whose columns are ranges of views.
#pragma once

#include "comm/partition.hpp"
#include "src/tomo/geometry.hpp"

namespace ff::tomo {

enum class Split : std::uint8_t { automatic, angles, slabs };

/// What a job computes, which decides how slabs may be cut.
enum class Task : std::uint8_t {
  project,      ///< slabs of rows; neighbours may both read a slice
  backproject,  ///< slabs of slices; neighbours may both read a row
  iterate,      ///< slabs must share nothing
};

struct Share {
  Range views;
  Range rows;
  Range slices;
  Range repeated_rows{};  ///< those of its rows that an earlier slab holds too
};

class Decomposition {
 public:
  /// `automatic` makes as many slabs of at least 16 planes as divide the ranks evenly, since slabs
  /// need no sum of the volume. Throws InputError where `slabs` is asked for and cannot be had.
  Decomposition(const Geometry& geometry, Task task, Split split, int ranks);

  [[nodiscard]] GridShape grid() const { return grid_; }
  [[nodiscard]] const Share& share(int rank) const { return shares_.at(rank); }

 private:
  GridShape grid_;
  std::vector<Share> shares_;
};

inline Box projection_box(const Geometry& geometry, const Share& share) {
  return {share.views, share.rows, {0, geometry.columns}};
}

inline Box volume_box(const Geometry& geometry, const Share& share) {
  return {share.slices, {0, geometry.volume[1]}, {0, geometry.volume[2]}};
}

}  // namespace ff::tomo
