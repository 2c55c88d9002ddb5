// What a scan's frames hold, and all that turns them into line integrals.
#pragma once

#include "src/tomo/geometry/angle_settings.hpp"
#include "src/tomo/prepare/correction_settings.hpp"
#include "src/tomo/prepare/share_reader.hpp"

namespace ff::tomo {

struct ScanSettings {
  std::string axes;  ///< of the arrays as they are stored, such as "row,view,column"
  Source flats;      ///< flats and darks, if given, replace the scan's own
  Source darks;
  std::optional<Quantity> quantity;
  std::optional<double> air_level;
  double least_transmission = Correction{}.least_transmission;
  AngleSettings angles;
  CorrectionSettings corrections;

  void declare(Options& options);
};

/// A scan together with its corrections, checked and ready to be read.
class ScanInput {
 public:
  /// Reports what the scan holds, and stores what it infers in the settings. With `decides`, it
  /// also infers what the values mean from their pictures. Collective.
  ScanInput(const Run& run, Scan scan, ScanSettings& settings, bool needs_angles, bool decides);

  [[nodiscard]] const Scan& scan() const { return scan_; }
  [[nodiscard]] const Shape& shape() const { return scan_.projections->shape(); }
  [[nodiscard]] Window window() const { return correction_.window_on(scan_); }

  /// Throws InputError unless `source` gives one of `things` for each view.
  void require_per_view(const std::string& source, Index count, const std::string& things,
                        const std::string& note = "") const;

  /// The file's rows that these rows of the window are made of.
  [[nodiscard]] Range rows_in_file(Range rows) const;

  [[nodiscard]] const Correction& correction() const { return correction_; }

  /// A reader for `shares`, one for each rank, of a geometry whose pixels are the window's bins.
  [[nodiscard]] ShareReader reader(const Geometry& geometry,
                                   const std::vector<Share>& shares) const;

  [[nodiscard]] bool needs_all_views() const { return ring_window_.has_value(); }
  [[nodiscard]] bool needs_all_rows() const { return paganin_strength_.has_value(); }

  /// Reports all ranks' faulty pixels. Throws InputError if the ranks have read the `whole` scan
  /// and found no usable pixel. Collective.
  void report(const Run& run, const PixelFaults& faults, Index dead_columns, bool whole) const;

 private:
  [[nodiscard]] Quantity choose_quantity(const Run& run, const ScanSettings& settings,
                                         bool decides) const;
  void read_angles(const ScanSettings& settings, bool needed);

  Scan scan_;
  Correction correction_;
  std::optional<double> paganin_strength_;  ///< for the file's pixels in a parallel beam
  std::optional<int> ring_window_;
};

/// Lines that say what a scan holds.
Texts describe_scan(const Scan& scan, Quantity quantity);

}  // namespace ff::tomo
