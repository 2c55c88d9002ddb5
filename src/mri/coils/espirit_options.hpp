#pragma once

#include "src/core/options.hpp"
#include "src/mri/coils/espirit.hpp"
#include "src/mri/scan/image_geometry.hpp"

namespace ff::mri {

/// EspiritSettings as the user gave them, so that unset ones can be told from the defaults.
struct EspiritOptions {
  std::optional<Index> region;
  std::optional<Index> kernel;
  std::optional<double> threshold;
  std::optional<double> crop;
  std::optional<Index> sets;

  void declare(Options& options);
  /// Throws InputError if any is set. Call it when the maps are given.
  void refuse_beside_maps() const;

  /// Fills in the defaults. Throws InputError where ESPIRiT could not run on that many coils.
  void complete(const ImageGeometry& geometry, Index coils);

  [[nodiscard]] EspiritSettings espirit() const { return {*region, *kernel, *threshold, *crop}; }
};

}  // namespace ff::mri
