// The Fourier shell correlation of two densities, whose rotation, hand and place are arbitrary.
#pragma once

#include "src/emc/alignment.hpp"

namespace ff::emc {

/// Of a density, the intensity on a grid with q = 0 in its middle. Its side must be even.
Volumes intensity_of_densities(const Volumes& densities);

struct DensityMatch {
  std::vector<double>
      correlations;            ///< Re sum(F1 F2*) / sqrt(sum |F1|^2 sum |F2|^2), for each shell
  std::vector<float> aligned;  ///< the first density, on the second's grid
};

/// Both fill the same box, and `rotation` takes the first's intensity to the second's.
DensityMatch match_densities(Device device, const Volume& first, const Volume& second,
                             const Quaternion& rotation, Range shells);

}  // namespace ff::emc
