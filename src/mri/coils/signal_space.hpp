// ESPIRiT's signal subspace, as the Fourier series of a matrix at each voxel.
//
// The subspace is found for the *leading* coils, the strongest principal components. The patches of
// the other coils are then fitted as linear functions of theirs. So the work grows only linearly
// with the coils.
#pragma once

#include "comm/communicator.hpp"
#include "kernels/mri/coils/eigenvectors.hpp"

namespace ff::mri {

struct EspiritSettings {
  Index region = 24;        ///< the calibration region's side, in points of k-space
  Index kernel = 6;         ///< the side of a k-space patch
  double threshold = 1e-3;  ///< keeps squared singular values above this times the largest
  double crop = 0.8;        ///< maps are 0 where their eigenvalue is lower
};

/// Calibration data [coil, z, y, x] of one shape. There may be several, with the same maps.
using Centres = std::vector<Array<Complex>>;

inline Index leading_coils(Index coils) {
  return std::min<Index>(coils, nufft::most_leading_coils);
}

/// For a `region` that may be less than the settings ask for, and then gets smaller patches.
nufft::Patches patches_for(const Shape& image, const Shape& region,
                           const EspiritSettings& settings);

/// The unitary matrix from the coils to their principal components, strongest first. A large
/// element of each row is made real, so that no library's choice of phase shows in the maps.
Array<Complex> principal_components(const Centres& centres);

/// The Fourier coefficients [lag z, y, x; coil; leading coil] of the matrix whose top eigenvectors
/// are the maps, from centres of principal components. They sum the projector onto the patches'
/// signal subspace over pairs of points with the same offset (lag). Collective.
Array<Complex> fourier_terms(const Centres& centres, const nufft::Patches& patches,
                             double threshold, const Communicator& ranks);

/// The peak device memory of fourier_terms, without its result.
Index fourier_terms_bytes(const nufft::Patches& patches, Index coils);

}  // namespace ff::mri
