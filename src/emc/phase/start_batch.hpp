// Phases a batch of random starts side by side (Fienup, Appl. Opt. 21, 1982), with a support that
// shrinks onto the density (Marchesini et al., Phys. Rev. B 68, 2003).
#pragma once

#include "kernels/emc/fused_steps.hpp"
#include "kernels/fft/fft.hpp"
#include "src/emc/phase/settings.hpp"

namespace ff::emc {

/// What the starts of one mode share, on the device.
struct PhaseProblem {
  /// `first_support` is empty for a ball.
  PhaseProblem(Device device, DensityGrid density_grid, std::vector<float> host_moduli,
               std::vector<std::uint8_t> first_support);

  DensityGrid grid;
  double unit = 0;   ///< the moduli were divided by this, their largest
  double power = 0;  ///< the sum of the measured ones' squares, over the whole spectrum
  double height;     ///< of uniform noise in the first support, which has that power
  Array<float> moduli;
  Array<std::uint8_t> support;
};

struct StartResult {
  double error;  ///< of the moduli, relative and where they are measured
  double support_voxels;
};

class StartBatch {
 public:
  /// The settings must outlive this.
  StartBatch(Device device, DensityGrid grid, Index capacity, const PhaseSettings& settings);

  /// Takes up to `capacity` starts to their end. A start's noise depends on its number and the seed
  /// alone.
  std::vector<StartResult> run(const PhaseProblem& problem, const std::vector<Index>& numbers,
                               double threshold_factor = 1);

  /// After `run`: the densities [start, x, y, z] with the measured moduli.
  [[nodiscard]] View<float> densities() const { return projected_; }

  /// The support that the last step would give to a density.
  [[nodiscard]] std::vector<std::uint8_t> support_of(const View<const float>& density);

  static Index bytes(DensityGrid grid, Index capacity);

 private:
  void project(const PhaseProblem& problem);
  void take_steps(const PhaseProblem& problem, Feedback feedback, Index steps);

  /// `progress` runs from 0 to 1. It overwrites projected_.
  void shrink_wrap(double progress, double threshold_factor);

  DensityGrid grid_;
  int capacity_;
  const PhaseSettings& settings_;
  Array<float> iterates_;
  Array<float> projected_;
  Array<Complex> spectra_;
  Array<std::uint8_t> supports_;
  Array<float> peaks_;  ///< [start, x]
  std::unique_ptr<RealFft> of_iterates_;
  std::unique_ptr<RealFft> of_projected_;
  std::unique_ptr<FusedSteps> fused_;  ///< on a GPU, for a smooth side
};

}  // namespace ff::emc
