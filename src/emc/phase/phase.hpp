// From an intensity to the particle's density [mode, x, y, z]. Ranks split the random starts.
//
//   const emc::PhasePlan plan = emc::plan_phasing(run, intensities, weights, settings);
//   MemorySink sink(densities);  // of plan.shape()
//   const emc::Phased result = emc::phase(run, plan, sink);
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/core/run.hpp"
#include "src/emc/phase/moduli.hpp"
#include "src/emc/phase/settings.hpp"

namespace ff::emc {

struct PhasePlan {
  PhaseSettings settings;  ///< with every default, and all that was inferred from the intensity
  std::shared_ptr<const MeasuredIntensity> intensity;
  std::vector<Index> modes;
  Range shells;
  DensityGrid grid;
  std::vector<std::uint8_t> support;  ///< the given one, or empty
  Index batch;                        ///< starts that a rank takes at once

  [[nodiscard]] Shape shape() const {
    return {std::ssize(modes), grid.side, grid.side, grid.flat ? 1 : grid.side};
  }

  /// In angstroms; 0 where unknown.
  [[nodiscard]] double voxel_size() const;
};

/// `weights` are those of EMC's merge, or null. Throws InputError where the intensity and the
/// settings do not go together, or cannot fit. Collective.
PhasePlan plan_phasing(const Run& run, Volumes intensities, const Source& weights,
                       PhaseSettings settings);

/// Each has the mode as its first axis.
struct Phased {
  std::vector<std::uint8_t> supports;  ///< of the densities' shape
  std::vector<double> prtf;            ///< for each of the plan's shells
  std::vector<double> resolution_shells;
  std::vector<double> errors;  ///< of each start, as is the next
  std::vector<double> support_voxels;
};

/// Rank 0 adds the densities. Collective.
Phased phase(const Run& run, const PhasePlan& plan, ArraySink& densities);

}  // namespace ff::emc
