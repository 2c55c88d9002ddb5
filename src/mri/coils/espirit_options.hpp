// Estimating a slice's coil maps.
#pragma once

#include "src/mri/coils/coil_share.hpp"
#include "src/mri/coils/espirit.hpp"

namespace ff::mri {

struct EspiritOptions {
  std::optional<Index> region;
  std::optional<Index> kernel;
  std::optional<double> threshold;
  std::optional<double> crop;

  void declare(Options& options);
  void refuse_beside_maps() const;

  /// Fills in the defaults. Throws InputError where ESPIRiT could not run on that many coils.
  void complete(const Shape& image, Index coils);

  /// On the device of a rank with these coils, without its samples and maps.
  [[nodiscard]] Index bytes(const ScanInput& input, const CoilPlan& share, Range coils) const;

  /// Fills maps [row, z, y, x] with some rows of `outputs` times the coils' maps, scaled so that
  /// the channels' maps have unit root sum of squares. Collective.
  void estimate(const Run& run, const ScanInput& input, CoilShare& share, Range slice,
                const CoilMatrix& outputs, Range rows, const View<Complex>& maps) const;

 private:
  [[nodiscard]] EspiritSettings espirit() const { return {*region, *kernel, *threshold, *crop}; }
};

}  // namespace ff::mri
