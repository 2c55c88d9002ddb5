// A map of the off-resonance frequency, and the time of each sample.
#pragma once

#include "src/core/options.hpp"
#include "src/mri/nufft.hpp"
#include "src/mri/scan/scan.hpp"

namespace ff::mri {

struct FieldSettings {
  Source map;    ///< real, [y, x], [z, y, x] or [slice, (z,) y, x], on the image's field of view
  Source times;  ///< in seconds, for each sample of a readout or of the scan
  std::string dwell;
  std::optional<double> scale;
  std::optional<double> offset;
  std::optional<bool> fill;
  std::optional<Index> segments;

  void declare(Options& options);
};

/// Of --dwell.
double seconds_in(const std::string& text);

class FieldMap {
 public:
  /// Nothing without a map. `fills` is the default of that setting. Fills in the settings'
  /// defaults. Throws InputError where they do not fit the scan or its `image`.
  static std::optional<FieldMap> open(const Log& log, const Scan& scan, const Shape& image,
                                      FieldSettings& settings, bool fills);

  /// A slice's frequencies in Hz at the pixels of a `grid` that covers `field`. That is measured in
  /// the image's pixels, and has the same middle. The map is interpolated linearly, and goes on as
  /// at its edge.
  [[nodiscard]] std::vector<double> frequencies(Index slice, const Shape& grid,
                                                const Shape& field) const;

  /// The samples' times in seconds. Throws InputError where they would run across several readouts.
  [[nodiscard]] std::vector<double> times(const Scan& scan, const Series& series,
                                          const Trajectory& positions) const;

  std::optional<Index> segments;

 private:
  FieldMap() = default;
  void read_map(const Log& log, const Scan& scan, const FieldSettings& settings);
  void read_times(const Scan& scan, FieldSettings& settings);

  Shape image_;
  Shape shape_;  ///< [slice, z, y, x]
  std::vector<double> hertz_;
  double dwell_ = 0;                ///< seconds
  Index readout_length_ = 0;        ///< in an array; 0 where each record is a readout
  std::vector<double> in_readout_;  ///< the times, where they are given for a readout
  std::optional<SampleTable> in_scan_;
};

/// The times in a scan whose records give their dwell.
std::vector<double> recorded_times(const Scan& scan, const Series& series);

}  // namespace ff::mri
