// What phasing takes from an intensity: which of it is measured, and its moduli.
#pragma once

#include "kernels/emc/phasing.hpp"
#include "src/emc/data/volumes.hpp"

namespace ff::emc {

class MeasuredIntensity {
 public:
  /// `weights` are those of EMC's merge, and `mask` is not 0 where nothing was measured. With
  /// neither, a value counts as measured if it is positive. Throws InputError where they do not
  /// fit.
  MeasuredIntensity(Volumes intensities, const Source& weights, const Source& mask);

  [[nodiscard]] const Volumes& volumes() const { return volumes_; }

  /// From the first to the last shell that is about as well measured as most. Interpolation spreads
  /// wrong values under the beamstop, so a weight above 0 is not enough. Empty if there is none.
  [[nodiscard]] Range measured_shells(Index mode) const;

  /// The half spectrum for loops::ImposeModuli. Within the `shells`, a voxel that is not measured
  /// is free, as are those inside them; beyond, the cap is the last one's rms. Throws InputError
  /// where none is measured.
  [[nodiscard]] std::vector<float> moduli(Index mode, Range shells, DensityGrid grid) const;

 private:
  Volumes volumes_;
  std::vector<float> weights_;  ///< 0 where nothing is measured
  bool merged_;  ///< the weights are those of slices through q = 0, which fall as 1 / |q|
};

/// The least even side of at least 2.5 times the last shell, with no prime factor over 5.
Index density_side(Range shells);

}  // namespace ff::emc
