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
  /// Whether the scan's own noise turns whitening on. Noise that is given above always does.
  bool whitens_by_default = true;

  void declare(Options& options);
};

/// The bytes on the device of a rank with these coils, in batches of that many.
using RankBytes = std::function<Index(Range coils, int coil_batch)>;

/// The fastest number of these coils to transform at once that fits into `room`, or else 1.
int fitting_coil_batch(Device device, Range coils, int largest_coil_batch, Index room,
                       const RankBytes& bytes);

/// Splits the coils over the ranks, and returns the coil batch (the number transformed at once) for
/// this rank: the fastest that fits. Throws InputError if none does. Collective.
int plan_coils(const Run& run, Index coils, int largest_coil_batch, const RankBytes& bytes);

/// Whether the ranks have room for their coils, one at a time. Collective.
bool coils_fit(const Run& run, Index coils, const RankBytes& bytes);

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
  [[nodiscard]] const CoilMixing& whitening() const { return whitening_; }

  /// Gives this rank other coils than own_coils, and only some series.
  void assign(Range coils, std::vector<Index> series) {
    own_ = coils;
    series_ = std::move(series);
  }

  /// The device memory for loading and holding these coils' samples.
  [[nodiscard]] Index bytes(Range coils, const Shape& image) const;

  /// In a dry run, adds the host memory that the samples take to the run's plan. Collective.
  void count_host_memory(const Run& run, const Shape& image) const;

 private:
  friend class CoilShare;

  [[nodiscard]] std::vector<Source> all_parts() const;

  /// The stages of a ReadPlan: the survey's reads, and then those of each series.
  [[nodiscard]] std::vector<Reads> stages(const Run& run) const;

  const Scan* scan_;
  CoilMixing whitening_;
  Index coils_;
  Range own_;
  std::vector<Index> series_;
};

/// This rank's share of the coils, and their samples for one series at a time.
class CoilShare {
 public:
  /// Reads through all samples, to check them and to find their magnitude and strongest coils.
  /// Collective.
  CoilShare(const Run& run, const CoilPlan& plan);

  [[nodiscard]] Index coils() const { return coils_; }
  [[nodiscard]] Range own() const { return own_; }
  [[nodiscard]] const CoilMixing& mixing() const { return mixing_; }

  /// Loaded samples are divided by this power of two, which is near their magnitude. They also lack
  /// the mixing's gain.
  [[nodiscard]] double unit() const { return unit_; }

  /// The series among these whose samples are largest.
  [[nodiscard]] Index strongest(Range series) const;

  /// Loads a series' samples [coil, sample] of own coils, in place of the last.
  [[nodiscard]] View<Complex> load(Index series, Range coils) const;

  /// Loads this rank's coils of each set of maps [channel, z, y, x], mixed as the samples are.
  /// Returns the power of two that they were divided by. Collective over the `ranks` that have all
  /// coils between them.
  [[nodiscard]] double load_maps(const std::vector<Source>& sets, const View<Complex>& maps,
                                 const Communicator& ranks) const;

 private:
  const Run& run_;
  const Scan& scan_;
  CoilMixing mixing_;
  Index coils_;
  Range own_;
  double unit_ = 1;
  std::vector<double> powers_;  ///< the mean |y|^2 of each series
  ReadPlan reads_;
  Array<Complex> samples_;
};

}  // namespace ff::mri
