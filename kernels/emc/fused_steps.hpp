// Steps of phasing with FFTs of the GPU's own, which take the projections in as they go. A step
// then makes four passes over the starts, where a library's FFTs would need eight.
#pragma once

#include <memory>

#include "kernels/emc/phasing.hpp"

namespace ff::emc {

struct StepArrays {
  const float* moduli;
  const std::uint8_t* supports;
  float* iterates;
  float* projected;  ///< gets the last step's y
  Cx* spectra;       ///< is overwritten
};

class FusedSteps {
 public:
  virtual ~FusedSteps() = default;
  virtual void run(const StepArrays& arrays, Feedback feedback, Index steps) const = 0;
};

/// For a side with no prime factor over 5.
std::unique_ptr<FusedSteps> plan_fused_steps(Cuda, DensityGrid grid, Index starts);

}  // namespace ff::emc
