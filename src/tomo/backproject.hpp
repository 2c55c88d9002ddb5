// The back-projection of a scan with no filter, streamed as a reconstruction is.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/tomo/sum_settings.hpp"
#include "src/tomo/volume_settings.hpp"

namespace ff::tomo {

struct BackprojectSettings : VolumeSettings {
  bool matched = false;  ///< use the exact transpose of the forward projection
  SumSettings sum;

  void declare(Options& options);
};

struct BackprojectPlan {
  BackprojectSettings settings;  ///< with the defaults filled in
  std::shared_ptr<const ScanInput> input;
  ScanGeometry geometry;
  ProjectorSettings kernels;
  Partition partition;

  [[nodiscard]] const Shape& shape() const { return geometry.used.volume; }
};

/// Does not search for the centre of rotation: by default it is the detector's middle. Collective.
BackprojectPlan plan_backprojection(const Run& run, const Scan& scan, BackprojectSettings settings);

/// Collective.
void backproject(const Run& run, const BackprojectPlan& plan, ArraySink& volume);

}  // namespace ff::tomo
