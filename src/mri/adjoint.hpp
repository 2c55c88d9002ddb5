// The plain adjoint of the SENSE operator on a scan's samples. By default it applies no density
// weights and no whitening.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/mri/coils/coil_share.hpp"
#include "src/mri/sampling.hpp"

namespace ff::mri {

struct AdjointSettings {
  ScanSettings scan;
  WeightSettings weights;
  CoilSettings coils{.whitens_by_default = false};
  NufftSettings nufft;
  std::optional<Stop> stop;  ///< to return the oversampled grids after that step

  void declare(Options& options);
};

struct AdjointPlan {
  AdjointSettings settings;  ///< with the defaults filled in
  std::shared_ptr<const ScanInput> input;
  Weighting weighting;
  CoilPlan coils;
  Encoding encoding;
  int coil_batch;

  [[nodiscard]] Grid grid() const { return encoding.grid(input->scan.most_samples()); }
  [[nodiscard]] Index sets() const {
    return input->maps && !settings.stop ? input->maps->sets() : 1;
  }

  /// [series, z, y, x] with maps. Without maps, or with `stop`, it is [series, coil, z, y, x].
  [[nodiscard]] Shape shape() const;
};

/// Collective, as is the next.
AdjointPlan plan_adjoint(const Run& run, Scan scan, AdjointSettings settings);

/// With maps, a sink of [series, set, z, y, x] gets the image of each set.
void adjoint(const Run& run, const AdjointPlan& plan, ArraySink& result);

}  // namespace ff::mri
