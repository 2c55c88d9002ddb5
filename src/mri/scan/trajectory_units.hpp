// Files seldom state a trajectory's units reliably, so they are checked against its *reach* (its
// largest |k| along each axis), or guessed from that.
#pragma once

#include "src/mri/scan/header_pixels.hpp"

namespace ff::mri {

enum class Units : std::uint8_t {
  cycles_per_pixel,
  cycles_per_fov,
  radians,
  cycles_per_metre,
  cycles_per_cm,
  cycles_per_mm,
  radians_per_metre
};

/// As users and files spell them.
const std::vector<std::pair<std::string, Units>>& unit_names();

/// One interpretation of a trajectory's numbers.
struct Reading {
  Units units;
  Triple scale;  ///< to cycles per encoded pixel
};

struct Reach {
  std::string name;  ///< the trajectory's
  Triple along;      ///< the largest stored magnitude along each axis
  double step;       ///< the usual distance from one sample to the next
  bool from_bart;

  [[nodiscard]] double largest() const { return *std::max_element(along.begin(), along.end()); }
};

/// Rounding lets stored trajectories pass the edge of k-space by up to this factor.
constexpr double rounded_fill = 1.001;

/// The fraction of k-space's width that a trajectory spans along its fullest axis. z counts only if
/// `with_z`.
double fill_of(const Reach& reach, const Reading& reading, bool with_z = false);

/// The image shape whose k-space a trajectory just fills, if it is in cycles per field of view, or
/// per length and that field is given. `field` is as for pixel_of. Throws InputError for other
/// units.
Shape filled_shape(const Reach& reach, std::optional<Units> stated,
                   const std::vector<double>& field);

/// The sides of a pixel, or 0 where unknown, for a field of view in millimetres: ([z,] y, x), the
/// longest side alone, or nothing.
Triple pixel_of(const std::vector<double>& field, const Shape& shape);

/// The reading under which the trajectory fills k-space best. It may pass the edge by 5 %, as one
/// that is corrected for delays does. `shape` is used only if there is no header. `pixel` is the
/// encoded one in millimetres, or 0. Throws InputError if no reading fits.
Reading choose_reading(const Reach& reach, std::optional<Units> stated,
                       const std::optional<HeaderPixels>& pixels, const Shape& shape,
                       const Triple& pixel);

}  // namespace ff::mri
