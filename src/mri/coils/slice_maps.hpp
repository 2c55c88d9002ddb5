// Estimating a slice's coil maps, from its calibration readouts or else from its own samples.
#pragma once

#include "src/mri/coils/calibration.hpp"
#include "src/mri/coils/espirit.hpp"
#include "src/mri/measurements.hpp"

namespace ff::mri {

class SliceMaps {
 public:
  /// All but the settings must outlive this.
  SliceMaps(const ScanInput& input, Measurements& measurements, const EspiritSettings& settings)
      : input_(input),
        share_(measurements.share()),
        measurements_(measurements),
        settings_(settings) {}

  /// Fills maps [row, (set,) z, y, x] with the `rows` of the matrix `outputs` times the coils'
  /// maps. They are scaled so that the channels' maps have a root sum of squares of 1. Throws
  /// InputError where too little of k-space's centre is sampled. Collective over the run's ranks,
  /// which may be several groups like that of the measurements.
  void estimate(const Run& run, Index slice, const CoilMatrix& outputs, Range rows,
                const View<Complex>& maps);

  /// The peak device memory of a rank with the coils `own`, without its samples and maps.
  static Index bytes(const ScanInput& input, Index coils, Range own, Index sets,
                     const EspiritSettings& settings);

 private:
  struct Pool;

  [[nodiscard]] Pool pool_from(Index slice, Range series);
  [[nodiscard]] Array<Complex> centre_of(const Log& log, Index slice,
                                         const Calibration& calibration, bool is_first) const;
  [[nodiscard]] Centres centres_of(const Run& run, Index slice);
  void check_region(const Log& log, Index slice, const Shape& region) const;

  const ScanInput& input_;
  const CoilShare& share_;
  Measurements& measurements_;
  EspiritSettings settings_;
};

}  // namespace ff::mri
