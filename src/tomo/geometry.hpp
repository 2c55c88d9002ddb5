// Scan geometry, in ASTRA's conventions: every coordinate grows with its index, and the volume is
// centred on the origin.
#pragma once

#include <vector>

#include "src/io/array_source.hpp"

namespace ff::tomo {

/// The most voxels along a side, or pixels along a detector's edge; and the most views.
constexpr Index longest_side = Index{1} << 16;
constexpr Index most_views = Index{1} << 20;

struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;
};

struct ViewVectors {
  Vector3 ray;     ///< its length and sign do not matter
  Vector3 middle;  ///< of the detector
  Vector3 u;       ///< from a column to the next
  Vector3 v;       ///< from a row to the next
};

struct Geometry {
  Shape volume;  ///< z, y, x
  Vector3 voxel{1, 1, 1};
  Index rows = 0;
  Index columns = 0;
  std::vector<ViewVectors> views;

  [[nodiscard]] Shape projections() const { return {std::ssize(views), rows, columns}; }
};

/// The index that lies in the middle of `count` pixels or voxels.
inline double middle_of(Index count) {
  return static_cast<double>(count - 1) / 2;
}

struct PixelSize {
  double height = 1;
  double width = 1;
};

/// A scan about z, in which a point lands at x cos t + y sin t from the axis. The axis projects
/// `axis_offset` columns past the detector's middle.
std::vector<ViewVectors> circular_views(const std::vector<double>& degrees, PixelSize pixel,
                                        double axis_offset);

/// Reads ASTRA's 12 numbers per view.
std::vector<ViewVectors> read_vectors(const io::ArraySource& table);

/// The table that read_vectors reads.
std::vector<double> vector_table(const std::vector<ViewVectors>& views);

}  // namespace ff::tomo
