// Coil maps [slice, channel, z, y, x] by ESPIRiT, for a scan's own channels.
#pragma once

#include "src/core/arrays/array_sink.hpp"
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

  [[nodiscard]] Shape shape() const;
};

/// Collective, as is the next.
MapsPlan plan_maps(const Run& run, Scan scan, MapsSettings settings);

void estimate_maps(const Run& run, const MapsPlan& plan, ArraySink& maps);

}  // namespace ff::mri
