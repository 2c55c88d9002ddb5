// MRI: from a multi-coil scan to complex images [series, z, y, x].
//
//   const mri::Plan plan = mri::plan(run, mri::scan_of(samples, trajectory), settings);
//   MemorySink sink(images);  // of plan.shape()
//   mri::reconstruct(run, plan, sink);
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/mri/coils/coil_share.hpp"
#include "src/mri/coils/espirit_options.hpp"
#include "src/mri/methods.hpp"
#include "src/mri/partition.hpp"
#include "src/mri/sampling.hpp"
#include "src/mri/series_history.hpp"

namespace ff::mri {

/// Every setting has a default.
struct Settings {
  ScanSettings scan;
  MethodSettings method;
  EspiritOptions espirit;
  CoilSettings coils;
  WeightSettings weights;
  NufftSettings nufft;
  Split split = Split::automatic;
  std::optional<Index> frame_ranks;
  std::optional<bool> grids_basis;  ///< only for a basis that could have filters

  void declare(Options& options);
};

struct Plan {
  Settings settings;  ///< with every default, and all that was inferred from the scan
  std::shared_ptr<const ScanInput> input;
  Weighting weighting;
  CoilPlan coils;
  std::vector<Movie> movies;  ///< where the method solves frames together
  Partition partition;

  /// [series, z, y, x].
  [[nodiscard]] Shape shape() const;

  /// Of coil maps.
  [[nodiscard]] Index sets() const {
    return input->maps ? input->maps->sets() : *settings.espirit.sets;
  }

  /// Of one series: [(term,) (set,) z, y, x].
  [[nodiscard]] Shape unknowns() const;

  /// The most frames, or a basis's terms, that are solved together.
  [[nodiscard]] Index frames() const { return std::max(most_frames(movies), input->terms()); }

  [[nodiscard]] Encoding encoding() const { return input->encoding(settings.nufft); }
};

/// Interprets the trajectory, whitens the coils, finds the delays and the field of view, and
/// divides the series and the coils among the ranks and their memory. Throws InputError where the
/// scan and the settings do not go together, or cannot fit. Collective.
Plan plan(const Run& run, Scan scan, Settings settings);

/// The first rank of each group adds its images. A sink of [series, set, z, y, x] gets those of
/// each set of maps. Collective.
SeriesHistory reconstruct(const Run& run, const Plan& plan, ArraySink& images);

}  // namespace ff::mri
