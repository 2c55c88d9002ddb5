// Coil maps by ESPIRiT, for a scan's own channels.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/mri/coils/coil_share.hpp"
#include "src/mri/coils/espirit_options.hpp"

namespace ff::mri {

struct MapsSettings {
  ScanSettings scan;
  EspiritOptions espirit;
  CoilSettings coils;

  void declare(Options& options);
};

struct MapsPlan {
  MapsSettings settings;  ///< with the defaults filled in
  std::shared_ptr<const ScanInput> input;
  CoilPlan coils;

  /// [slice, set, channel, z, y, x].
  [[nodiscard]] Shape shape() const;
};

/// Collective, as is the next.
MapsPlan plan_maps(const Run& run, Scan scan, MapsSettings settings);

/// The sink has the plan's shape; where there is one set, it may lack that axis.
void estimate_maps(const Run& run, const MapsPlan& plan, ArraySink& maps);

}  // namespace ff::mri
