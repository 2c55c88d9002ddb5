#pragma once

#include "src/mri/nufft.hpp"

namespace ff::mri {

/// Density weights for which A^H (w y) has unit gain (Pipe and Menon, Magn. Reson. Med. 41, 1999).
/// On a `lattice` they are 1 over the number of samples at each point.
Array<float> pipe_menon_weights(const Shape& image, const View<const KPoint>& trajectory,
                                bool lattice = false);

/// The peak device memory of pipe_menon_weights, without the trajectory.
Index pipe_menon_bytes(const Shape& image, Index samples);

}  // namespace ff::mri
