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

/// The pixels first, ..., end - 1 of each frame, whose faults this rank counts. Another rank counts
/// the others.
struct Counted {
  Index pixels = 1;  ///< of a frame
  Index first = 0;
  Index end = 1;

  [[nodiscard]] FF_HD double at(Index i) const {
    return end - first == pixels || (i % pixels >= first && i % pixels < end) ? 1 : 0;
  }
};

// These work in place on frames [view, row, column].

/// (I - dark) / (flat - dark). Non-finite counts and dead pixels (flat <= dark) become NaN.
void to_transmission(const View<const float>& dark, const View<const float>& flat,
                     const View<float>& frames);

/// Beer-Lambert: -ln max(T, least_transmission) of transmissions T. Returns how many were clamped.
Index to_line_integrals(float least_transmission, const View<float>& frames, Counted counted = {});

struct Cubic {
  float constant;
  float linear;
  float square;
  float cube;
};

/// Replaces each value by that polynomial of it.
void apply_cubic(Cubic polynomial, const View<float>& frames);

Index count_non_finite(const View<const float>& frames, Counted counted = {});

/// Replaces each run of non-finite values in a row by the straight line between its finite
/// neighbours; at a row's end by the one neighbour, and where there is none by `air`.
/// Returns how many values became air.
Index bridge_non_finite(float air, const View<float>& frames, Counted counted = {});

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

struct Transmission {
  const float* dark;
  const float* flat;
  Index pixels;
  float* frames;
  FF_HD void operator()(Index i) const {
    const Index pixel = i % pixels;
    const float open_beam = flat[pixel] - dark[pixel];
    const float transmission = (frames[i] - dark[pixel]) / open_beam;
    frames[i] = open_beam > 0 && std::isfinite(transmission) ? transmission : NAN;
  }
};

struct LineIntegral {
  float least_transmission;
  Counted counted;
  float* frames;
  FF_HD double operator()(Index i) const {
    const bool clamped = frames[i] < least_transmission;
    frames[i] = -std::log(clamped ? least_transmission : frames[i]);
    return clamped ? counted.at(i) : 0;
  }
};

struct ApplyCubic {
  Cubic c;
  float* frames;

  FF_HD void operator()(Index i) const {
    const float x = frames[i];
    frames[i] = c.constant + x * (c.linear + x * (c.square + x * c.cube));
  }
};

struct IsNonFinite {
  const float* values;
  Counted counted;
  FF_HD double operator()(Index i) const { return std::isfinite(values[i]) ? 0 : counted.at(i); }
};

struct BridgeRow {
  float air;
  Counted counted;
  float* frames;
  Index columns;
  FF_HD double operator()(Index number) const {
    float* const row = frames + number * columns;
    Index left = -1;
    bool blank = false;
    for (Index right = 0; right <= columns; ++right) {
      if (right < columns && !std::isfinite(row[right])) continue;
      const float only = left >= 0 ? row[left] : air;
      const float to = right < columns ? row[right] : only;
      const float from = left >= 0 ? row[left] : to;
      for (Index column = left + 1; column < right; ++column) {
        const float share = static_cast<float>(column - left) / static_cast<float>(right - left);
        row[column] = (1 - share) * from + share * to;
      }
      blank = left < 0;
      left = right;
    }
    return blank ? static_cast<double>(columns) * counted.at(number * columns) : 0;
  }
};

}  // namespace loops
}  // namespace ff::tomo
