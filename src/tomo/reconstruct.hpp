// Tomography: from a raw scan to a volume [z, y, x].
//
//   const tomo::Scan scan = tomo::scan_of(memory_source("scan", frames));
//   const tomo::Plan plan = tomo::plan(run, scan, settings);
//   MemorySink sink(volume);  // of plan.shape()
//   tomo::reconstruct(run, plan, sink);
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/tomo/methods.hpp"
#include "src/tomo/volume_settings.hpp"

namespace ff::tomo {

/// Everything has a default except the angles, which must be given if the scan has none.
struct Settings : VolumeSettings {
  MethodSettings method;

  void declare(Options& options);
};

struct Plan {
  Settings settings;  ///< with every default, and all that was inferred from the scan
  std::shared_ptr<const ScanInput> input;
  ScanGeometry geometry;
  Footprint footprint;
  Partition partition;

  [[nodiscard]] const Shape& shape() const { return geometry.used.volume; }
};

/// Finds the centre, chooses the method, and divides the work among the ranks and their memory.
/// Throws InputError where the scan and the settings do not go together, or cannot fit. Collective.
Plan plan(const Run& run, const Scan& scan, Settings settings);

struct Result {
  History history;        ///< empty for a direct method
  MethodSettings method;  ///< the plan's, with what the method has inferred, such as lambda
};

/// Runs the plan. Each rank adds its own slices to `volume`. Collective.
Result reconstruct(const Run& run, const Plan& plan, ArraySink& volume);

/// Warns if the drift correction takes for air the detector's edge beside the axis, which an offset
/// scan covers with the sample.
void check_air_columns(const Log& log, const Settings& settings, const Geometry& geometry);

}  // namespace ff::tomo
