// Files seldom state a trajectory's units reliably, so they are checked against its *reach* (its
// largest |k| along each axis), or guessed from that.
#pragma once

#include "src/mri/scan/header_pixels.hpp"

namespace ff::mri {

enum class Units : std::uint8_t { cycles_per_pixel, cycles_per_fov, radians, cycles_per_metre };

/// As users and files spell them.
const std::vector<std::pair<std::string, Units>>& unit_names();

/// One interpretation of a trajectory's numbers.
struct Reading {
  Units units;
  Triple scale;  ///< to cycles per encoded pixel
};

/// The largest stored magnitude along each axis.
struct Reach {
  std::string name;  ///< the trajectory's
  Triple along;

  [[nodiscard]] double largest() const { return *std::max_element(along.begin(), along.end()); }
};

/// The image shape whose k-space a trajectory in cycles per field of view just fills. Throws
/// InputError for a trajectory in other units.
Shape filled_shape(const Reach& reach, std::optional<Units> stated);

/// The reading under which the trajectory stays inside k-space and fills it best. `shape` is used
/// only if there is no header. Throws InputError if no reading fits.
Reading choose_reading(const Reach& reach, std::optional<Units> stated,
                       const std::optional<HeaderPixels>& pixels, const Shape& shape);

}  // namespace ff::mri
