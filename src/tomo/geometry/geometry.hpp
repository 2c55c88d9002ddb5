// Scan geometry, in ASTRA's conventions: every coordinate grows with its index.
#pragma once

#include <memory>
#include <vector>

#include "src/core/arrays/array_source.hpp"
#include "src/tomo/geometry/vector3.hpp"

namespace ff::tomo {

/// The most voxels along a side, or pixels along a detector's edge; and the most views.
constexpr Index longest_side = Index{1} << 16;
constexpr Index most_views = Index{1} << 20;

enum class Beam : std::uint8_t { parallel, cone };

enum class BackProjection : std::uint8_t {
  voxel_driven,  ///< ASTRA's: interpolates the detector, with the weight voxel volume / pixel area
  matched,       ///< the exact transpose of the forward projection
  unweighted,    ///< interpolates with the weight 1, for filtered back-projection
};

/// One view, as a row of ASTRA's parallel3d_vec or cone_vec geometry.
struct ViewVectors {
  Vector3 ray;     ///< a direction, whose length and sign do not matter; or a cone's source
  Vector3 middle;  ///< of the detector
  Vector3 u;       ///< from a column to the next
  Vector3 v;       ///< from a row to the next
};

struct Deformation;

struct Geometry {
  Shape volume;  ///< z, y, x
  Vector3 voxel{1, 1, 1};
  Index rows = 0;
  Index columns = 0;
  std::vector<ViewVectors> views;
  Beam beam = Beam::parallel;
  Vector3 center{};       ///< of the volume
  int pixel_samples = 1;  ///< rays along each side of a pixel, forward and in the transpose
  int voxel_samples = 1;  ///< points along each side of a voxel, in the other back-projections
  std::shared_ptr<const Deformation> deformation{};

  [[nodiscard]] Shape projections() const { return {std::ssize(views), rows, columns}; }

  /// The direction of the ray through a point of a view's detector.
  [[nodiscard]] Vector3 ray_through(const ViewVectors& view, Vector3 point) const {
    return beam == Beam::cone ? point - view.ray : view.ray;
  }

  /// The point at a fractional pixel index.
  [[nodiscard]] Vector3 pixel_at(const ViewVectors& view, double row, double column) const;

  /// The fractional voxel index of a point.
  [[nodiscard]] Vector3 index_of(Vector3 point) const;
};

/// The index that lies in the middle of `count` pixels or voxels.
inline double middle_of(Index count) {
  return static_cast<double>(count - 1) / 2;
}

struct PixelSize {
  double height = 1;
  double width = 1;
};

/// Where source and detector are, relative to the rotation axis. Angles are in degrees.
struct Mounting {
  double source_distance = 0;    ///< from the origin; 0 for parallel rays
  double detector_distance = 0;  ///< beyond the origin
  double elevation = 0;          ///< of the source above the xy plane, for laminography
  double row_offset = 0;         ///< the origin projects this many rows past the detector's middle

  // The detector turns about the point where the origin projects, in this order.
  double roll = 0;   ///< u towards v
  double pitch = 0;  ///< v away from the source
  double yaw = 0;    ///< u away from the source
};

/// The views of a circular scan about z. At the angle t, parallel rays project a point to x cos t +
/// y sin t from the axis. The axis projects `axis_offset` columns past the detector's middle.
std::vector<ViewVectors> circular_views(const std::vector<double>& degrees, PixelSize pixel,
                                        double axis_offset, const Mounting& mounting = {});

/// A crop and binning of the detector. The ranges may reach beyond it. Pixels that do not fill a
/// whole bin are left out.
struct Window {
  Range rows;
  Range columns;
  Index bin_rows = 1;
  Index bin_columns = 1;

  [[nodiscard]] Index height() const { return rows.size() / bin_rows; }
  [[nodiscard]] Index width() const { return columns.size() / bin_columns; }
};

/// The geometry whose pixels are the window's bins.
Geometry seen_through(const Window& window, Geometry geometry);

/// Reads ASTRA's 12 numbers per view.
std::vector<ViewVectors> read_vectors(const ArraySource& table);

/// The table that read_vectors reads.
std::vector<double> vector_table(const std::vector<ViewVectors>& views);

/// Returns an array [z, y, x], or one slice [y, x], as [z, y, x]. Throws InputError for any other.
Source as_volume(Source array);

}  // namespace ff::tomo
