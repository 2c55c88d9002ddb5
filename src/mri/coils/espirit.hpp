// Coil maps by ESPIRiT (Uecker et al., Magn. Reson. Med. 71, 2014).
#pragma once

#include <functional>

#include "kernels/core/array.hpp"

namespace ff::mri {

struct EspiritSettings {
  Index region = 24;        ///< the calibration region's side, in points of k-space
  Index kernel = 6;         ///< the side of a k-space patch
  double threshold = 1e-3;  ///< keeps squared singular values above this times the largest
  double crop = 0.8;        ///< maps are 0 where their eigenvalue is lower
};

/// Fills maps [output, z, y, x] from calibration data [coil, z, y, x], which may be several with
/// the same maps. With v a voxel's top eigenvector, and `outputs` and `metric` matrices, its maps
/// are (outputs v) / |metric v|. The phase of v is relative to the coils' first principal
/// component. Calls `progress` with the fraction that is done.
void espirit(const std::vector<Array<Complex>>& centres, const EspiritSettings& settings,
             const View<const Complex>& metric, const View<const Complex>& outputs,
             const View<Complex>& maps, const std::function<void(double)>& progress);

/// The side of the matrix that is diagonalized.
Index espirit_order(const Shape& image, Index coils, const EspiritSettings& settings);

/// The peak device memory, without the maps.
Index espirit_bytes(const Shape& image, Index coils, const EspiritSettings& settings);

}  // namespace ff::mri
