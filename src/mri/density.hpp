#pragma once

#include "src/mri/nufft.hpp"

namespace ff::mri {

/// Density weights for which A^H (w y) has unit gain (Pipe and Menon, Magn. Reson. Med. 41, 1999).
Array<float> pipe_menon_weights(const Shape& image, const View<const KPoint>& trajectory);

/// The peak device memory of pipe_menon_weights, without the trajectory.
Index pipe_menon_bytes(const Shape& image, Index samples);

}  // namespace ff::mri
