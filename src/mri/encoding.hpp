// What a scan's trajectory means: its units, its third column, and the image that it encodes.
#pragma once

#include "src/mri/nufft.hpp"
#include "src/mri/scan.hpp"

namespace ff::mri {

enum class Units : std::uint8_t { cycles_per_pixel, cycles_per_fov, radians, cycles_per_metre };

/// As users and files spell them.
const std::vector<std::pair<std::string, Units>>& unit_names();

enum class ThirdColumn : std::uint8_t { kz, weight };

/// What the user, or another file, says. The rest is inferred.
struct EncodingRequest {
  std::optional<Units> units;
  std::optional<ThirdColumn> third_column;
  Shape shape;       ///< [z, y, x], or empty
  Shape maps_shape;  ///< serves as the shape where neither that nor a header gives it
  double pad = 1;
};

struct Encoding {
  /// Throws InputError where the trajectory is not finite, is out of range, or is ambiguous.
  Encoding(const Scan& scan, const EncodingRequest& request);

  [[nodiscard]] Trajectory trajectory(const Scan& scan, const Series& series) const;

  Shape kept;                     ///< [z, y, x] of the result
  Shape solved;                   ///< holds `kept` in its middle
  std::array<double, 3> voxel{};  ///< z, y, x in millimetres; 0 where unknown

  Units units = Units::cycles_per_pixel;
  bool units_guessed = false;
  double largest = 0;  ///< |k| along any axis, as stored
  bool has_kz = false;
  bool stack = false;  ///< kz comes from the partitions
  std::optional<Index> weight_column;
  std::array<double, 3> scale{};  ///< z, y, x: from the stored values to cycles per pixel
};

}  // namespace ff::mri
