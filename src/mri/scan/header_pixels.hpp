// The pixels that an ISMRMRD header describes.
#pragma once

#include "src/mri/scan/scan.hpp"

namespace ff::mri {

/// z, y, x.
using Triple = std::array<double, 3>;

/// The encoded matrix and pixel size, corrected. Converters often put counts of spokes, arms or
/// samples into the encoded matrix. Those are not image sizes, so the other axes or the recon space
/// stand in for them.
struct HeaderPixels {
  /// `isotropic` says that kz comes with the readouts, as in 3-D radial scans.
  HeaderPixels(const Scan& scan, bool isotropic);

  Shape matrix;
  Triple encoded{};   ///< the encoded pixel's sides in millimetres, or 0 where unknown
  Triple ratio{};     ///< the recon space's pixel over the encoded one
  Shape recon_field;  ///< the recon space's field of view, in encoded pixels
};

}  // namespace ff::mri
