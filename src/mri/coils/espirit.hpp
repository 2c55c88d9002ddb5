// Coil maps by ESPIRiT (Uecker et al., Magn. Reson. Med. 71, 2014).
#pragma once

#include <functional>

#include "kernels/core/array.hpp"

namespace ff::mri {

struct EspiritSettings {
  Index region = 24;        ///< points of k-space along each axis
  Index kernel = 6;         ///< the same, of a patch
  double threshold = 1e-3;  ///< on squared singular values, over the largest
  double crop = 0.8;        ///< maps are 0 where their eigenvalue is lower
};

/// Fills maps [output, z, y, x] from centres of k-space [coil, z, y, x] that share the maps. With v
/// the eigenvector at a voxel, they are outputs v / |metric v|. Its phase is that of the strongest
/// mix of coils. Calls `progress` with the share that is done.
void espirit(const std::vector<Array<Complex>>& centres, const EspiritSettings& settings,
             const View<const Complex>& metric, const View<const Complex>& outputs,
             const View<Complex>& maps, const std::function<void(double)>& progress);

/// The side of the matrix that is diagonalized.
Index espirit_order(const Shape& image, Index coils, const EspiritSettings& settings);

/// On the device, at the peak, without the maps.
Index espirit_bytes(const Shape& image, Index coils, const EspiritSettings& settings);

}  // namespace ff::mri
