// The options that give a scan's angles.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/core/options.hpp"
#include "src/core/run.hpp"

namespace ff::tomo {

struct AngleSettings {
  Source list;                ///< an angle for each view
  std::vector<double> range;  ///< the start and stop of evenly spaced angles
  bool endpoint = false;
  bool radians = false;

  void declare(Options& options);
  [[nodiscard]] bool given() const { return list || !range.empty(); }

  /// The angles in degrees: the list, or else `count` even steps over the range, which by default
  /// is from 0 to `usual_span`.
  [[nodiscard]] std::vector<double> degrees(Index count, double usual_span = 180) const;

  /// Warns where the angles look like those of another unit.
  static void check_unit(const std::vector<double>& degrees, const Log& log);
};

}  // namespace ff::tomo
