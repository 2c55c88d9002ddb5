// Estimating a slice's coil maps.
#pragma once

#include "src/mri/coils/coil_share.hpp"
#include "src/mri/coils/espirit.hpp"

namespace ff::mri {

/// EspiritSettings as the user gave them, so that unset ones can be told from the defaults.
struct EspiritOptions {
  std::optional<Index> region;
  std::optional<Index> kernel;
  std::optional<double> threshold;
  std::optional<double> crop;

  void declare(Options& options);
  /// Throws InputError if any is set. Call it when the maps are given.
  void refuse_beside_maps() const;

  /// Fills in the defaults. Throws InputError where ESPIRiT could not run on that many coils.
  void complete(const Shape& image, Index coils);

  /// The peak device memory of a rank with these coils, without its samples and maps.
  [[nodiscard]] Index bytes(const ScanInput& input, const CoilPlan& share, Range coils) const;

  /// Estimates the coils' maps from the series `slice`, and fills maps [row, z, y, x] with the
  /// `rows` of the matrix `outputs` times them. They are scaled so that the channels' maps have a
  /// root sum of squares of 1. Collective.
  void estimate(const Run& run, const ScanInput& input, CoilShare& share, Range slice,
                const CoilMatrix& outputs, Range rows, const View<Complex>& maps) const;

 private:
  [[nodiscard]] EspiritSettings espirit() const { return {*region, *kernel, *threshold, *crop}; }
};

}  // namespace ff::mri
