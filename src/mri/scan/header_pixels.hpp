// The pixels that an ISMRMRD header describes.
#pragma once

#include "src/mri/scan/scan.hpp"

namespace ff::mri {

/// z, y, x.
using Triple = std::array<double, 3>;

/// Converters often state counts of spokes, arms or samples as the encoded matrix. Those are no
/// sizes, so the other axes or the recon space stand in for them.
struct HeaderPixels {
  /// `isotropic` says that kz comes with the readouts, as in 3-D radial scans.
  HeaderPixels(const Scan& scan, bool isotropic);

  Shape matrix;
  Triple encoded{};   ///< millimetres, or 0 where unknown
  Triple ratio{};     ///< the wanted pixel over the encoded one
  Shape recon_field;  ///< the wanted field of view, in encoded pixels
};

}  // namespace ff::mri
