// The middle slice, about each of several centres, for a user to choose the sharpest.
#pragma once

#include "src/tomo/reconstruct.hpp"

namespace ff::tomo {

struct TrialSettings {
  std::vector<double> range;  ///< the first centre, the last, and the step

  void declare(Options& options);

  [[nodiscard]] std::vector<double> centers(const GeometrySettings& geometry) const;
};

struct TrialPlan {
  Plan slice;  ///< planned for the middle trial; its settings hold no centre
  std::vector<double> centers;

  /// [trial, y, x].
  [[nodiscard]] Shape shape() const {
    return {std::ssize(centers), slice.shape()[1], slice.shape()[2]};
  }
};

/// As tomo::plan, for one slice at each trial centre. Collective.
TrialPlan plan_trials(const Run& run, const Scan& scan, Settings settings,
                      const TrialSettings& trials);

/// Rank 0 adds all slices. Collective.
Result reconstruct_trials(const Run& run, const TrialPlan& plan, ArraySink& slices);

}  // namespace ff::tomo
