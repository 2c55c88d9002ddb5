// From detector counts to line integrals of attenuation.
#pragma once

#include <cmath>

#include "kernels/core/array.hpp"

namespace ff::tomo {

/// The mean of frames that arrive in batches. Non-finite values take no part; a pixel that has no
/// other is NaN.
class FrameMean {
 public:
  FrameMean(const Shape& frame, Device device);
  void add(const View<const float>& frames);
  [[nodiscard]] Array<float> result() const;

 private:
  Array<double> sums_;
  Array<float> counts_;
};

struct FlatField {
  View<const float> dark;  ///< [row, column], in counts
  View<const float> flat;
  float least_transmission;
};

/// Beer-Lambert, in place on frames [view, row, column]: -ln max((I - dark)/(flat - dark), floor).
/// Non-finite counts and dead pixels (flat <= dark) become NaN. Returns how many met the floor.
Index to_line_integrals(const FlatField& field, const View<float>& frames);

Index count_non_finite(const View<const float>& values);

/// Replaces each run of non-finite values in a row (the last axis) by the straight line between
/// its finite neighbours; at a row's end by the one neighbour, and where there is none by 0.
/// Returns how many values became 0 for that reason.
Index bridge_non_finite(const View<float>& frames);

namespace loops {

struct AddFrames {
  const float* frames;
  Index count;
  Index pixels;
  double* sums;
  float* counts;
  FF_HD void operator()(Index pixel) const {
    for (Index frame = 0; frame < count; ++frame) {
      const float value = frames[frame * pixels + pixel];
      if (!std::isfinite(value)) continue;
      sums[pixel] += value;
      counts[pixel] += 1;
    }
  }
};

struct DivideSums {
  const double* sums;
  const float* counts;
  float* means;
  FF_HD void operator()(Index pixel) const {
    means[pixel] = counts[pixel] > 0 ? static_cast<float>(sums[pixel] / counts[pixel]) : NAN;
  }
};

struct LineIntegral {
  const float* dark;
  const float* flat;
  Index pixels;
  float least_transmission;
  float* frames;
  FF_HD double operator()(Index i) const {
    const Index pixel = i % pixels;
    const float open_beam = flat[pixel] - dark[pixel];
    const float transmission = (frames[i] - dark[pixel]) / open_beam;
    if (!(open_beam > 0) || !std::isfinite(transmission)) {
      frames[i] = NAN;
      return 0;
    }
    const bool clamped = transmission < least_transmission;
    frames[i] = -std::log(clamped ? least_transmission : transmission);
    return clamped ? 1 : 0;
  }
};

struct IsNonFinite {
  const float* values;
  FF_HD double operator()(Index i) const { return std::isfinite(values[i]) ? 0 : 1; }
};

struct BridgeRow {
  float* frames;
  Index columns;
  FF_HD double operator()(Index number) const {
    float* const row = frames + number * columns;
    Index left = -1;
    bool blank = false;
    for (Index right = 0; right <= columns; ++right) {
      if (right < columns && !std::isfinite(row[right])) continue;
      const float only = left >= 0 ? row[left] : 0;
      const float to = right < columns ? row[right] : only;
      const float from = left >= 0 ? row[left] : to;
      for (Index column = left + 1; column < right; ++column) {
        const float share = static_cast<float>(column - left) / static_cast<float>(right - left);
        row[column] = (1 - share) * from + share * to;
      }
      blank = left < 0;
      left = right;
    }
    return blank ? static_cast<double>(columns) : 0;
  }
};

}  // namespace loops
}  // namespace ff::tomo
