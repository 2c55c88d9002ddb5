// Coil maps by ESPIRiT (Uecker et al., Magn. Reson. Med. 71, 2014).
#pragma once

#include <functional>

#include "src/mri/coils/signal_space.hpp"

namespace ff::mri {

/// With v a voxel's eigenvector, its maps are (outputs v) / |metric v|.
struct MapMatrices {
  View<const Complex> metric;   ///< [any, coil]
  View<const Complex> outputs;  ///< [this rank's output, coil]
};

/// Fills maps [output, (set,) z, y, x] from the top eigenvectors, one for each set. The phase of
/// set m is relative to the coils' principal component m. The first set is never cropped where the
/// centres' own image stands clear of its background. Ranks divide the voxels. Calls `progress`
/// with the fraction that is done. Collective.
void espirit(const Centres& centres, const EspiritSettings& settings, const MapMatrices& matrices,
             const Communicator& ranks, const View<Complex>& maps,
             const std::function<void(double)>& progress);

/// The side of the matrix that is diagonalized.
Index espirit_order(const Shape& image, Index coils, const EspiritSettings& settings);

/// The peak device memory, without the maps, for a metric of `channels` rows.
Index espirit_bytes(const Shape& image, Index coils, Index channels, Index sets,
                    const EspiritSettings& settings);

}  // namespace ff::mri
