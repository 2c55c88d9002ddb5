// Standard trajectories, readout after readout, out to |k| = 1/2.
#pragma once

#include "src/mri/nufft.hpp"

namespace ff::mri {

/// Spokes through the centre, a golden angle apart.
Trajectory golden_radial(Index readouts, Index samples);

/// Spokes in 3-D, by the two golden means (Chan et al., Magn. Reson. Med. 61, 2009).
Trajectory golden_radial_3d(Index readouts, Index samples);

/// Archimedean spirals from the centre, evenly rotated, that together fully sample an image of
/// `side` pixels a side.
Trajectory spirals(Index readouts, Index samples, Index side);

/// Rounds a trajectory as a float32 file would.
void round_to_float(Trajectory& trajectory);

}  // namespace ff::mri
