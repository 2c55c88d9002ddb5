// A parallel scan about z, taken apart into the 2-D geometry that all slices share and the map
// between detector rows and slices.
#pragma once

#include "kernels/tomo/slice/slice_projector.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// Whether the slice projector can take the geometry: rigid, with one sample per pixel and voxel,
/// rays and rows across z, and every view's rows at the same heights.
bool is_about_z(const Geometry& geometry);

SliceGeometry slice_geometry(const Geometry& geometry, Range views, BackProjection back);

/// The map between detector rows and slices: row j lies at the fractional slice origin + step j.
class RowMap {
 public:
  explicit RowMap(const Geometry& geometry);

  /// Whether every row lies on one slice. Slabs are then independent problems.
  [[nodiscard]] bool aligned() const;

  [[nodiscard]] Range rows_touching(Range slices) const;
  [[nodiscard]] Range slices_touching(Range rows) const;

  /// The interpolation from slices to rows, and back. Indices count from the starts of the ranges.
  [[nodiscard]] PlaneBlend slices_to_row(Range slices, Range rows) const;
  [[nodiscard]] PlaneBlend rows_to_slice(Range slices, Range rows, BackProjection back) const;

 private:
  double origin_;
  double step_;
  Index slices_;
  Index rows_;
};

}  // namespace ff::tomo
