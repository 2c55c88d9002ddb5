// Tomography: from a raw scan to a volume [z, y, x].
//
//   const tomo::Scan scan = tomo::scan_of(memory_source("scan", frames));
//   const tomo::Plan plan = tomo::plan(run, scan, settings);
//   MemorySink sink(volume);  // of plan.shape()
//   tomo::reconstruct(run, plan, sink);
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/tomo/align/align.hpp"
#include "src/tomo/align/deform_search.hpp"
#include "src/tomo/methods.hpp"
#include "src/tomo/volume_settings.hpp"

namespace ff::tomo {

/// Everything has a default except the angles, which must be given if the scan has none.
struct Settings : VolumeSettings {
  MethodSettings method;
  std::optional<bool> aligns;
  AlignOptions align;
  DeformSearchOptions deform_search;

  void declare(Options& options);
};

struct Plan {
  Settings settings;  ///< with every default, and all that was inferred from the scan
  std::shared_ptr<const ScanInput> input;
  ScanGeometry geometry;
  Geometry solved;  ///< the same, or for a wide sample with a wider volume
  Footprint footprint;
  Partition partition;
  std::shared_ptr<const Alignment>
      alignment;  ///< where the views were aligned; checkpoints hold it while it lives
  std::shared_ptr<const FoundDeformation> deformation;  ///< where it was estimated

  [[nodiscard]] const Shape& shape() const { return geometry.used.volume; }
};

/// Calibrates the geometry, aligns the views if that is asked for, chooses the method, and divides
/// the work among the ranks and their memory. Throws InputError where the scan and the settings do
/// not go together, or cannot fit. Collective.
Plan plan(const Run& run, const Scan& scan, Settings settings);

struct Result {
  History history;        ///< empty for a direct method
  MethodSettings method;  ///< the plan's, with what the method has inferred, such as lambda
};

/// Runs the plan. Each rank adds its own slices to `volume`. Collective.
Result reconstruct(const Run& run, const Plan& plan, ArraySink& volume);

/// For `plan` and its kin: all of it, but with the middle slice alone, and room for that many
/// `trials` of it.
Plan plan_volume(const Run& run, const Scan& scan, Settings settings, std::optional<Index> trials);

}  // namespace ff::tomo
