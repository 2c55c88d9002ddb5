#pragma once

#include "kernels/emc/phasing.hpp"
#include "src/core/arrays/array_source.hpp"
#include "src/core/options.hpp"

namespace ff::emc {

constexpr Index longest_density_side = 1024;

struct PhaseSettings {
  void declare(Options& options);

  /// Refuses what does not go together, and fills in the defaults that need no data.
  void complete();

  [[nodiscard]] Feedback feedback() const;

  std::optional<Index> mode;
  Source mask;  ///< not 0 where the intensity was not measured
  std::string shells;
  std::optional<Index> size;

  Index starts = 20;
  std::string algorithm = "hio";
  Index iterations = 300;
  Index er_iterations = 50;
  std::vector<double> threshold;
  std::optional<Index> support_voxels;
  Source support;  ///< not 0 inside; it then stays as it is
  bool positive = true;
  Index seed = 0;
};

}  // namespace ff::emc
