// The options that give a scan's angles.
#pragma once

#include "jobs/job.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::jobs {

struct AngleSettings {
  std::string angles;
  std::vector<double> range;
  bool endpoint = false;
  bool radians = false;

  void declare(Options& options);
  [[nodiscard]] bool given() const { return !angles.empty() || !range.empty(); }

  /// The file's, or none where no file is named.
  [[nodiscard]] io::Source open_list() const;

  /// In degrees: the file's list, or `count` steps over the range, by default `usual_span` degrees.
  [[nodiscard]] std::vector<double> degrees(Index count, double usual_span = 180) const;

  /// Warns where the angles look like those of another unit.
  static void check_unit(const std::vector<double>& degrees, const Console& console);
};

}  // namespace ff::jobs
