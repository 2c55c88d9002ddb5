// The Cartesian centre of k-space, from the samples around it.
#pragma once

#include "comm/communicator.hpp"
#include "src/mri/nufft.hpp"

namespace ff::mri {

class Calibration {
 public:
  /// The centre is `region` points wide, or as wide as the image. `own` are this rank's coils.
  Calibration(const Shape& image, Index region, Range own, Index coils);

  /// Takes those samples [own coil, sample] that lie within twice the region.
  void add(const Trajectory& trajectory, const View<const Complex>& samples);

  /// Whether further samples would add little.
  [[nodiscard]] bool ample() const;
  [[nodiscard]] bool empty() const { return trajectory_.empty(); }

  /// [coil, z, y, x] of all coils, with k = 0 at floor(side / 2). A bare adjoint would not do: it
  /// solves for small coil images, and transforms those. Collective.
  [[nodiscard]] Array<Complex> k_space(Device device, const Communicator& ranks) const;

  /// On the device, at the peak, for series of at most that many samples.
  [[nodiscard]] Index bytes(Index samples) const;

 private:
  Shape image_;
  Shape region_;
  Shape coarse_;  ///< the small images, which cover the same field of view
  Range own_;
  Index coils_;
  Trajectory trajectory_;                      ///< in cycles per coarse pixel
  std::vector<std::vector<Complex>> samples_;  ///< for each own coil
};

}  // namespace ff::mri
