// Standard trajectories, readout after readout, out to |k| = 1/2.
#pragma once

#include "src/mri/nufft.hpp"

namespace ff::mri {

/// Diameters a golden angle apart.
Trajectory golden_radial(Index readouts, Index samples);

/// Diameters in 3-D, by the two golden means (Chan et al., Magn. Reson. Med. 61, 2009).
Trajectory golden_radial_3d(Index readouts, Index samples);

/// Archimedean spirals from the centre, evenly rotated, that together sample a `side` fully.
Trajectory spirals(Index readouts, Index samples, Index side);

/// As a float32 file would hold it.
void round_to_float(Trajectory& trajectory);

}  // namespace ff::mri
