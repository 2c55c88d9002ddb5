// Comparing two intensity volumes, whose relative rotation and scale are arbitrary. Shell s holds
// the voxels of the second with floor(|q|) = s.
#pragma once

#include <optional>

#include "src/emc/data/rotations.hpp"
#include "src/emc/data/volumes.hpp"

namespace ff::emc {

struct Volume {
  ModelGrid grid;
  View<const float> values;  ///< on the host
};

/// The longest run of shells, from 1 on, in which nearly all voxels are not 0.
Range measured_shells(const Volume& volume);

struct Alignment {
  Quaternion rotation;               ///< the second at q is like the first at R^T q
  std::vector<double> correlations;  ///< Pearson's, for each shell
  /// The correlation averaged over all rotations. The radial fall-off within each shell puts it
  /// above 0.
  double chance = 0;

  [[nodiscard]] double mean() const;
};

/// Finds the rotation with the highest mean correlation, to about 0.1 degrees.
Alignment align(Device device, const Volume& first, const Volume& second, Range shells);

/// The fractional shell, counted from the first in the list, at which the correlation first falls
/// under that level. Nothing if it never does.
std::optional<double> first_fall(const std::vector<double>& correlations, double level);

/// From FIRST:LAST. Throws InputError unless they lie within those limits.
Range parse_shells(const std::string& text, Range limits);

std::vector<float> rotated(const Volume& volume, const Quaternion& rotation, ModelGrid onto);

}  // namespace ff::emc
