// No format fixes a trajectory's units, so they are checked against its reach, or guessed from it.
#pragma once

#include "src/mri/scan/header_pixels.hpp"

namespace ff::mri {

enum class Units : std::uint8_t { cycles_per_pixel, cycles_per_fov, radians, cycles_per_metre };

/// As users and files spell them.
const std::vector<std::pair<std::string, Units>>& unit_names();

/// One way to read a trajectory.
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

/// The size whose k-space a trajectory in cycles per field of view just fills. Throws InputError
/// for one in other units.
Shape filled_shape(const Reach& reach, std::optional<Units> stated);

/// The reading under which the trajectory stays inside k-space and fills it best. The shape counts
/// where there is no header. Throws InputError where none fits.
Reading choose_reading(const Reach& reach, std::optional<Units> stated,
                       const std::optional<HeaderPixels>& pixels, const Shape& shape);

}  // namespace ff::mri
