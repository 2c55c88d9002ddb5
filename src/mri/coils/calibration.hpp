// ESPIRiT's calibration data: a Cartesian centre of k-space, from the non-Cartesian samples there.
#pragma once

#include <functional>

#include "comm/communicator.hpp"
#include "src/mri/nufft.hpp"

namespace ff::mri {

class Calibration {
 public:
  /// The centre is `region` points wide, or as wide as the image. `own` are this rank's coils.
  Calibration(const Shape& image, Index region, Range own, Index coils);

  /// Takes those samples [own coil, sample] that lie within twice the region.
  void add(const Trajectory& trajectory, const View<const Complex>& samples);

  /// Groups series, given by their trajectories, into at most 8 pools, each of which makes one
  /// calibration. Series differ in contrast and may cancel, so they share a pool only while its
  /// centre is too sparsely sampled and they bring another trajectory.
  [[nodiscard]] std::vector<Range> pools(
      Range series, const std::function<Trajectory(Index)>& trajectory_of) const;

  [[nodiscard]] bool empty() const { return trajectory_.empty(); }

  /// The centre [coil, z, y, x] of all coils, with k = 0 at index floor(side / 2). A plain adjoint
  /// would be too inexact, so it solves for low-resolution coil images and transforms those.
  /// Collective.
  [[nodiscard]] Array<Complex> k_space(Device device, const Communicator& ranks) const;

  /// The peak device memory, for series of at most that many samples.
  [[nodiscard]] Index bytes(Index samples) const;

 private:
  /// Converts k to cycles per coarse pixel. Nothing if it lies outside the coarse images' k-space.
  [[nodiscard]] std::optional<KPoint> coarse_frequency(const KPoint& k) const;

  Shape image_;
  Shape region_;
  Shape coarse_;  ///< of the low-resolution images, which cover the same field of view
  Range own_;
  Index coils_;
  Trajectory trajectory_;                      ///< in cycles per coarse pixel
  std::vector<std::vector<Complex>> samples_;  ///< for each own coil
};

}  // namespace ff::mri
