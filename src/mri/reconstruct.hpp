// MRI: from a multi-coil scan to complex images [series, z, y, x].
//
//   const mri::Plan plan = mri::plan(run, mri::scan_of(samples, trajectory), settings);
//   MemorySink sink(images);  // of plan.shape()
//   mri::reconstruct(run, plan, sink);
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/mri/coils/espirit_options.hpp"
#include "src/mri/methods.hpp"
#include "src/mri/sampling.hpp"
#include "src/mri/series_history.hpp"
#include "src/mri/toeplitz.hpp"

namespace ff::mri {

/// Every setting has a default.
struct Settings {
  ScanSettings scan;
  MethodSettings method;
  EspiritOptions espirit;
  CoilSettings coils;
  WeightSettings weights;
  NufftSettings nufft;

  void declare(Options& options);
};

struct Plan {
  Settings settings;  ///< with every default, and all that was inferred from the scan
  std::shared_ptr<const ScanInput> input;
  Weighting weighting;
  CoilPlan coils;
  int coil_batch;  ///< how many of its coils this rank transforms at once

  [[nodiscard]] Shape shape() const;

  /// The operators for a series with that trajectory, on the trajectory's device.
  [[nodiscard]] Nufft transform(const View<const KPoint>& trajectory) const;
  [[nodiscard]] Toeplitz toeplitz(const View<const KPoint>& trajectory,
                                  const View<const float>& weights) const;
};

/// Interprets the trajectory, whitens the coils, and divides them among the ranks and their memory.
/// Throws InputError where the scan and the settings do not go together, or cannot fit. Collective.
Plan plan(const Run& run, Scan scan, Settings settings);

/// Rank 0 adds the images. Collective.
SeriesHistory reconstruct(const Run& run, const Plan& plan, ArraySink& images);

}  // namespace ff::mri
