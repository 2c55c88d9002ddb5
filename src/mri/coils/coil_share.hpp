// This rank's coils: whitened, compressed and loaded a series at a time.
#pragma once

#include "src/mri/coils/coil_mixing.hpp"
#include "src/mri/nufft_settings.hpp"
#include "src/mri/scan/scan_input.hpp"

namespace ff::mri {

struct CoilSettings {
  std::optional<bool> whiten{};
  std::optional<Noise> noise{};  ///< in place of the scan's own
  std::optional<Index> virtual_coils{};
  bool whitens_by_default = true;  ///< wherever there is noise, and not only where it is given here

  void declare(Options& options);
};

/// The bytes on the device of a rank with these coils, in batches of that many.
using RankBytes = std::function<Index(Range coils, int coil_batch)>;

/// Splits the coils over the ranks, and returns this rank's largest batch that fits. Throws
/// InputError where none does. Collective.
int plan_coils(const Run& run, Index coils, int largest_coil_batch, const RankBytes& bytes);

/// Adds to the job's plan what it holds on the host for a series of that many samples: their
/// positions and weights, and an image on its way to or from the device.
void count_series_on_host(const Run& run, Index samples, const Shape& image);

Range own_coils(const Run& run, Index coils);

/// The coils that a scan's channels will be mixed into, before any sample is read.
class CoilPlan {
 public:
  /// Reads the noise, and stores in the settings whether it is used. The scan must outlive this.
  /// Collective.
  CoilPlan(const Run& run, const Scan& scan, CoilSettings& settings);

  [[nodiscard]] Index coils() const { return coils_; }

  /// On the device of a rank with these coils.
  [[nodiscard]] Index bytes(Range coils, const Shape& image) const;

  /// In a dry run, adds the host memory that the samples take to the run's plan. Collective.
  void count_host_memory(const Run& run, const Shape& image) const;

 private:
  friend class CoilShare;

  [[nodiscard]] std::vector<Source> all_parts() const;

  /// The survey's reads, and then each series'.
  [[nodiscard]] std::vector<Reads> stages(const Run& run) const;

  const Scan* scan_;
  CoilMixing whitening_;
  Index coils_;
};

class CoilShare {
 public:
  /// Reads through all samples, to check them and to find their magnitude and strongest coils.
  /// Collective.
  CoilShare(const Run& run, const CoilPlan& plan);

  [[nodiscard]] Index coils() const { return coils_; }
  [[nodiscard]] Range own() const { return own_coils(run_, coils_); }
  [[nodiscard]] const CoilMixing& mixing() const { return mixing_; }

  /// Samples are loaded in this unit, a power of two near their magnitude, and without the
  /// mixing's gain.
  [[nodiscard]] double unit() const { return unit_; }

  /// The series among these whose samples are largest.
  [[nodiscard]] Index strongest(Range series) const;

  /// [own coil, sample]. They stay valid until another series is asked for.
  View<const Complex> samples(Index series);

  /// Mixes maps [channel, z, y, x] as the samples are. Returns the unit that they are loaded in.
  /// Collective.
  [[nodiscard]] double load_maps(const Source& channels, const View<Complex>& maps) const;

 private:
  const Run& run_;
  const Scan& scan_;
  CoilMixing mixing_;
  Index coils_;
  double unit_ = 1;
  std::vector<double> powers_;  ///< the mean |y|^2 of each series
  ReadPlan reads_;
  Array<Complex> samples_;
  Index loaded_ = -1;
};

}  // namespace ff::mri
