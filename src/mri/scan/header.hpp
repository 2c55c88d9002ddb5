// What an ISMRMRD header says of the space that a scan encodes.
#pragma once

#include <array>
#include <string>

#include "kernels/core/shape.hpp"

namespace ff::mri {

/// A matrix size and its field of view, both in the order z, y, x.
struct MrdSpace {
  Shape matrix;
  std::array<double, 3> millimetres;  ///< of the field of view; 0 where it is not given

  [[nodiscard]] double pixel(std::size_t axis) const {
    return millimetres.at(axis) / static_cast<double>(matrix.at(axis));
  }
};

struct MrdHeader {
  MrdSpace encoded;
  MrdSpace recon;
  std::string trajectory;  ///< in lower case, such as "radial"
  Index middle_line;       ///< the kspace_encode_step_1 at which ky = 0
  Index middle_partition;  ///< the kspace_encode_step_2 at which kz = 0
  double noise_bandwidth;  ///< the header's relativeReceiverNoiseBandwidth
};

}  // namespace ff::mri
