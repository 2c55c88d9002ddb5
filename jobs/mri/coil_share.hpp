// This rank's coils: whitened, compressed and loaded a series at a time.
#pragma once

#include "jobs/mri/kernel_settings.hpp"
#include "jobs/mri/scan_input.hpp"
#include "src/mri/coils/coil_mixing.hpp"

namespace ff::jobs {

struct CoilSettings {
  std::optional<bool> whiten;
  std::string noise;
  std::optional<Index> virtual_coils;

  void declare(Options& options, bool whitens_by_default);

  bool by_default = false;
};

/// The bytes on the device of a rank with these coils, in batches of that many.
using RankBytes = std::function<Index(Range coils, int coil_batch)>;

/// Splits the coils over the ranks, and returns this rank's largest batch that fits. Throws
/// InputError where none does. Collective.
int plan_coils(const Context& context, Index coils, int largest_coil_batch, const RankBytes& bytes,
               bool dry_run);

/// Adds to the job's plan what it holds on the host for a series of that many samples: their
/// positions and weights, and an image on its way to or from the device.
void count_series_on_host(const Context& context, Index samples, const Shape& image);

Range own_coils(const Context& context, Index coils);

class CoilShare {
 public:
  /// Reads the noise, and stores in the settings whether it is used. Collective.
  CoilShare(const Context& context, mri::Scan& scan, CoilSettings& settings);

  /// Reads through all samples, to check them and to find their magnitude and strongest coils.
  /// It must come before any loading. Collective.
  void survey();

  /// Adds the host memory that the samples take to the job's plan. Collective.
  void count_host_memory(const Shape& image) const;

  [[nodiscard]] Index coils() const { return coils_; }
  [[nodiscard]] Range own() const { return own_coils(context_, coils_); }
  [[nodiscard]] const mri::CoilMixing& mixing() const { return mixing_; }

  /// Samples are loaded in this unit, a power of two near their magnitude, and without the
  /// mixing's gain.
  [[nodiscard]] double unit() const { return unit_; }

  /// The series among these whose samples are largest.
  [[nodiscard]] Index strongest(Range series) const;

  /// [own coil, sample]. They stay valid until another series is asked for.
  View<const Complex> samples(Index series);

  /// Mixes maps [channel, z, y, x] as the samples are. Returns the unit that they are loaded in.
  /// Collective.
  [[nodiscard]] double load_maps(const io::Source& channels, const View<Complex>& maps) const;

  /// On the device of a rank with these coils.
  [[nodiscard]] Index bytes(Range coils, const Shape& image) const;

 private:
  [[nodiscard]] std::vector<io::Source> all_parts() const;

  /// The survey's reads, and then each series'.
  [[nodiscard]] std::vector<io::Reads> stages() const;

  const Context& context_;
  const mri::Scan& scan_;
  mri::CoilMixing mixing_;
  Index coils_;
  double unit_ = 1;
  std::vector<double> powers_;  ///< the mean |y|^2 of each series
  std::optional<io::ReadPlan> plan_;
  Array<Complex> samples_;
  Index loaded_ = -1;
};

}  // namespace ff::jobs
