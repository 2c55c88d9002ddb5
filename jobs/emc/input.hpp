// All that a reconstruction reads, checked against each other.
#pragma once

#include "jobs/emc/settings.hpp"
#include "src/emc/sampling.hpp"

namespace ff::jobs {

struct EmcInput {
  /// The settings are complete; the size that it chooses is stored there. Collective, where there
  /// are ranks.
  EmcInput(const Console& console, EmcSettings& settings,
           const std::optional<Communicator>& ranks = std::nullopt);

  /// The start model, or noise. The two halves of a selection start from different noise.
  [[nodiscard]] std::vector<float> take_start(const EmcSettings& settings, Index seed);

  emc::Sampling sampling;
  emc::ModelGrid grid{};
  double voxel_size = 0;  ///< in 1/angstrom; 0 where unknown
  emc::FrameSet frames;
  std::vector<double> scales;  ///< or none

 private:
  std::vector<float> start_;
};

std::string describe(const emc::Detector& detector);

}  // namespace ff::jobs
