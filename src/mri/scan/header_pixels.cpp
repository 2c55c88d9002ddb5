#include "src/mri/scan/header_pixels.hpp"

#include <cmath>

namespace ff::mri {

HeaderPixels::HeaderPixels(const Scan& scan, bool isotropic) {
  const MrdHeader& header = *scan.header;
  MrdSpace space = header.encoded;
  const Index discarded = space.matrix[2] - scan.readout_length;
  if (header.trajectory == "spiral" && 0 <= discarded && discarded <= scan.readout_length / 10) {
    for (const std::size_t axis : {1, 2}) {
      space.matrix[axis] = header.recon.matrix[axis];
      space.millimetres.at(axis) = header.recon.millimetres.at(axis);
    }
  }
  matrix = space.matrix;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    encoded.at(axis) = space.pixel(axis);
    const double wanted = header.recon.pixel(axis);
    ratio.at(axis) = wanted > 0 && encoded.at(axis) > 0 ? wanted / encoded.at(axis) : 1;
  }

  const auto alike = [](double a, double b) { return std::abs(a - b) <= 1e-3 * b; };
  const bool radial = header.trajectory == "radial" || header.trajectory == "goldenangle";
  Index readouts = 0;
  for (const Series& series : scan.series) readouts += std::ssize(series.readouts);
  for (std::size_t axis = isotropic ? 0 : 1; axis < 2; ++axis) {
    const bool like_a_count =
        radial || (header.trajectory != "cartesian" && readouts % matrix[axis] == 0);
    if (!like_a_count || alike(encoded.at(axis), encoded[2]) || alike(ratio.at(axis), ratio[2]))
      continue;
    matrix[axis] = matrix[2];
    ratio.at(axis) = ratio[2];
    encoded.at(axis) = header.recon.pixel(axis) / ratio[2];
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (alike(ratio.at(axis), 1)) ratio.at(axis) = 1;
    const double covered = static_cast<double>(header.recon.matrix[axis]) * ratio.at(axis);
    recon_field.push_back(std::lround(std::clamp(covered, 1.0, 1e9)));
  }
}

}  // namespace ff::mri
