// A parallel scan about z, taken apart into the 2-D geometry that all slices share and the map
// between detector rows and slices.
#pragma once

#include <string>

#include "kernels/tomo/slice_projector.hpp"
#include "src/tomo/geometry.hpp"

namespace ff::tomo {

enum class BackProjection : std::uint8_t {
  voxel_driven,  ///< ASTRA's: interpolates the detector, with the weight voxel volume / pixel area
  matched,       ///< the exact transpose of the forward projection
  unweighted,    ///< interpolates with the weight 1, for filtered back-projection
};

/// Throws InputError, naming `source`, unless the geometry is such a scan within the kernels'
/// limits.
void require_about_z(const Geometry& geometry, const std::string& source);

/// The direction in which each view measures, in radians.
std::vector<double> view_angles(const Geometry& geometry);

/// The distance between neighbouring columns' rays.
double ray_spacing(const ViewVectors& view);

SliceGeometry slice_geometry(const Geometry& geometry, Range views, BackProjection back);

/// Row j lies at the fractional slice origin + step j.
class RowMap {
 public:
  explicit RowMap(const Geometry& geometry);

  /// Whether every row lies on one slice. Slabs are then independent problems.
  [[nodiscard]] bool aligned() const;

  [[nodiscard]] Range rows_touching(Range slices) const;
  [[nodiscard]] Range slices_touching(Range rows) const;

  /// Both count planes from the starts of the given ranges.
  [[nodiscard]] PlaneBlend slices_to_row(Range slices, Range rows) const;
  [[nodiscard]] PlaneBlend rows_to_slice(Range slices, Range rows, BackProjection back) const;

 private:
  double origin_;
  double step_;
  Index slices_;
  Index rows_;
};

}  // namespace ff::tomo
