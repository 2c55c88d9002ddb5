// What a scan's trajectory means: its units, its third column, and the image that it encodes.
#pragma once

#include "src/mri/nufft.hpp"
#include "src/mri/scan/trajectory_units.hpp"

namespace ff::mri {

enum class ThirdColumn : std::uint8_t { kz, weight };

/// What the user, or another file, says. The rest is inferred.
struct ImageRequest {
  std::optional<Units> units;
  std::optional<ThirdColumn> third_column;
  Shape shape;       ///< [z, y, x], or empty
  Shape maps_shape;  ///< serves as the shape where neither that nor a header gives it
  double pad = 1;
};

struct ImageGeometry {
  /// Throws InputError where the trajectory is not finite, is out of range, or is ambiguous.
  ImageGeometry(const Scan& scan, const ImageRequest& request);

  [[nodiscard]] Trajectory trajectory(const Scan& scan, const Series& series) const;

  Shape kept;      ///< [z, y, x] of the result
  Shape solved;    ///< the padded image that is solved for, with `kept` in its middle
  Triple voxel{};  ///< millimetres; 0 where unknown

  /// The operator on `solved` is weaker by this factor than it would be without --pad.
  double pad_gain = 1;

  Units units = Units::cycles_per_pixel;
  bool units_guessed = false;
  double largest = 0;  ///< the largest |k| along any axis, as stored
  bool has_kz = false;
  bool stack = false;  ///< kz comes from the partitions
  Index middle_partition = 0;
  std::optional<Index> weight_column;
  Triple stored_scale{};  ///< from the stored values to cycles per encoded pixel
  Triple scale{};         ///< from the stored values to cycles per pixel of the image
};

}  // namespace ff::mri
