// The readouts that run straight and evenly through the centre of k-space, in the plane kz = 0.
#pragma once

#include "src/mri/scan/delays.hpp"

namespace ff::mri {

struct Spoke {
  Range samples;   ///< of its series: those on the line, up to 32 on either side of the middle
  KPoint step;     ///< from one to the next
  KPoint nearest;  ///< the line's point nearest to k = 0
  double middle;   ///< that point's place, in samples from the first
};

/// They are found from the positions alone, so arrays need no axis for the readouts.
std::vector<Spoke> find_spokes(const Trajectory& positions);

}  // namespace ff::mri
