// The samples that were really measured, corrected for delays, a series at a time.
#pragma once

#include <map>

#include "src/mri/coils/coil_share.hpp"

namespace ff::mri {

struct Measured {
  std::shared_ptr<const SampleLayout> layout;
  View<const Complex> samples;   ///< [own coil, sample]
  std::vector<float> energies;   ///< each sample's |y|^2, summed over all ranks' coils
  std::vector<Index> kept = {};  ///< their numbers in the series; empty if all are kept
};

/// Applies the layout's factors to samples [own coil, sample] in place, and passes over those that
/// are 0 in every coil, unless all are. Collective.
Measured measured_part(SampleLayout layout, const View<Complex>& samples,
                       const Communicator& ranks);

/// Counts the samples that were passed over.
struct Unmeasured {
  Index zeros = 0;
  Index all = 0;

  Unmeasured& operator+=(const Unmeasured& other) {
    zeros += other.zeros;
    all += other.all;
    return *this;
  }

  void report(const Log& log) const;
};

class Measurements {
 public:
  /// Of some of the share's coils, by default all. The run's ranks together have each coil once.
  /// All arguments must outlive this.
  Measurements(const Run& run, const ScanInput& input, const CoilShare& share,
               std::optional<Range> own = std::nullopt)
      : run_(run), input_(input), share_(share), own_(own.value_or(share.own())) {}

  [[nodiscard]] const CoilShare& share() const { return share_; }
  [[nodiscard]] Range own() const { return own_; }
  [[nodiscard]] const Communicator& ranks() const { return run_.ranks; }

  /// It stays valid until the share loads another series. Collective, as is the next.
  const Measured& of(Index series);

  /// The same, for coil maps. With a basis the signal may change its sign, so the samples are
  /// weighted by the conjugate of its first term.
  const Measured& for_maps(Index series);

  /// Some of this rank's coils, for other ranks. This one must then load its series again.
  [[nodiscard]] Measurements lend(const Run& run, Range coils) {
    loaded_ = -1;
    return {run, input_, share_, coils};
  }

  /// A series of a slice's calibration readouts, loaded into `room`.
  Measured of_calibration(Index slice, Index series, Array<Complex>& room) const;

  /// Of those of these series that have been loaded.
  [[nodiscard]] Unmeasured unmeasured(Range series) const;

  /// The device memory that loading a series takes for a while.
  static Index passing_bytes(Index samples) {
    return samples * Index{sizeof(float) + sizeof(Index) + sizeof(Complex)};
  }

 private:
  void load(Index series, SampleLayout layout);

  const Run& run_;
  const ScanInput& input_;
  const CoilShare& share_;
  Range own_;
  Index loaded_ = -1;
  Measured measured_;
  std::map<Index, Index> zeros_;  ///< by series
};

}  // namespace ff::mri
