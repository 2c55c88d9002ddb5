// The options that say where projections are and what they hold, and the steps that read them.
#pragma once

#include "jobs/tomo/angle_settings.hpp"
#include "jobs/tomo/correction_settings.hpp"
#include "src/tomo/prepare/center.hpp"
#include "src/tomo/prepare/share_reader.hpp"

namespace ff::jobs {

struct ScanSettings {
  std::string data;
  std::string axes;
  std::string flats;
  std::string darks;
  std::optional<tomo::Quantity> quantity;
  std::optional<double> air_level;
  double least_transmission = tomo::Correction{}.least_transmission;
  AngleSettings angles;
  CorrectionSettings corrections;  ///< which the job declares

  void declare(Options& options);
};

class ScanInput {
 public:
  /// Opens the scan, reports what it found, and stores what it infers in the settings. Collective.
  ScanInput(const Context& context, ScanSettings& settings, bool needs_angles);

  [[nodiscard]] const tomo::Scan& scan() const { return scan_; }
  [[nodiscard]] const Shape& shape() const { return scan_.projections->shape(); }
  [[nodiscard]] tomo::Window window() const { return correction_.window_on(scan_); }

  /// Throws InputError unless `source` gives one of `things` for each view.
  void require_per_view(const std::string& source, Index count, const std::string& things,
                        const std::string& note = "") const;

  /// Rank 0 searches these rows of the window; every rank gets the result. Collective.
  [[nodiscard]] tomo::Center find_center(Range rows, bool level_rays) const;

  /// For every rank's share of a geometry whose pixels are the window's bins.
  [[nodiscard]] tomo::ShareReader reader(const tomo::Geometry& geometry,
                                         const std::vector<tomo::Share>& shares) const;

  [[nodiscard]] bool needs_all_views() const { return ring_window_.has_value(); }
  [[nodiscard]] bool needs_all_rows() const { return paganin_strength_.has_value(); }

  /// Reports all ranks' faulty pixels. Throws InputError if they have read the `whole` scan, and no
  /// other pixels. Collective.
  void report(const tomo::PixelFaults& faults, Index dead_columns, bool whole) const;

 private:
  void read_angles(const ScanSettings& settings, bool needed);

  const Context& context_;
  tomo::Scan scan_;
  tomo::Correction correction_;
  std::optional<double> paganin_strength_;  ///< for the file's pixels in a parallel beam
  std::optional<int> ring_window_;
};

/// Says how a file would be read with no options.
void describe_scan(const std::string& name, const Console& console);

}  // namespace ff::jobs
