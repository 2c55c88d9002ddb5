// The XML header of an ISMRMRD file.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "kernels/core/shape.hpp"

namespace ff::io {

/// Both are z, y, x.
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
  Index middle_partition;  ///< the kspace_encode_step_2 at which kz = 0
  double noise_bandwidth;  ///< relative
};

/// Reads the encoding of that number. `name` is the file's, for messages.
MrdHeader parse_mrd_header(const std::string& xml, Index encoding, const std::string& name);

}  // namespace ff::io
