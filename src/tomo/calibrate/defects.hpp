// What a sample of a scan shows of its flaws, apart from the axis.
#pragma once

#include "src/tomo/calibrate/scan_sample.hpp"

namespace ff::tomo {

/// The views that these tests need: some that are spread over the scan, in runs of three
/// neighbours.
std::vector<Index> views_for_defects(const std::vector<double>& degrees);

/// The detector's edges beyond which the sample reaches, or at which the air does not read 0.
struct CutSides {
  bool left = false;
  bool right = false;
  // At least a faint part of the sample leaves that side, in some views.
  bool faintly_left = false;
  bool faintly_right = false;

  /// Whether the sample is wider than what the views cover, which in an offset scan includes the
  /// near side.
  [[nodiscard]] bool is_wide(bool offset_scan) const {
    return offset_scan ? left && right : left || right;
  }
};

/// In the bands that hold the file's `rows`.
CutSides cut_sides(const ScanSample& sample, Range rows);

/// Whether some columns stand out from their neighbours in all views, and not as the two sides of a
/// wall about the axis at column `center` would.
bool has_stripes(const ScanSample& sample, double center);

/// The rms by which views jump sideways, in columns; 0 where that is lost in noise.
double jitter_of(const ScanSample& sample, const std::vector<double>& degrees);

/// The columns between any that a slit shades: steady ones at the edges, darker than the air inside
/// them.
Range lit_columns(const ScanSample& sample);

}  // namespace ff::tomo
