// Corrections that look at a pixel's neighbours in its frame. Frames are [view, row, column].
#pragma once

#include <cmath>

#include "kernels/tomo/prepare/line_integrals.hpp"

namespace ff::tomo {

/// Copies frames, and replaces each pixel that differs from its 3 x 3 median by more than the
/// threshold with that median. Edges repeat. Returns how many it replaced.
Index remove_zingers(float threshold, const View<const float>& frames, const View<float>& result,
                     Counted counted = {});

/// The columns at each end of the detector that see only air.
struct AirColumns {
  Index left = 0;
  Index right = 0;
};

/// Divides each row of transmissions by the mean of its finite air columns, if that is positive.
void remove_drift(AirColumns air, const View<float>& frames);

/// Fills `result` with the means of bins, which start at the frames' row `first_row` and column 0.
void bin_frames(const View<const float>& frames, Index first_row, Index bin_rows, Index bin_columns,
                const View<float>& result);

/// For estimating noise: the sum of sqrt |second difference along a row|. For white noise of
/// standard deviation s, a term's mean is 0.822 sqrt(sqrt(6) s). The root keeps a few edges from
/// outweighing the noise.
double sum_of_roughness(const View<const float>& frames);

namespace loops {

struct ReplaceZinger {
  const float* frames;
  Index rows;
  Index columns;
  float threshold;
  Counted counted;
  float* result;

  FF_HD static float lesser(float a, float b) { return a < b ? a : b; }
  FF_HD static float greater(float a, float b) { return a < b ? b : a; }
  FF_HD static float middle(float a, float b, float c) {
    return greater(lesser(a, b), lesser(greater(a, b), c));
  }

  // The median of three triples is the median of their largest minimum, their median median and
  // their smallest maximum.
  FF_HD double operator()(Index i) const {
    const Index line = i / columns;
    const Index column = i - line * columns;
    const Index row = line % rows;
    const float own = frames[i];
    const auto at = [&](Index step) {
      return std::isfinite(frames[i + step]) ? frames[i + step] : own;
    };
    const Index down[3] = {row > 0 ? -columns : 0, 0, row + 1 < rows ? columns : 0};
    float low = -INFINITY;
    float high = INFINITY;
    float middles[3];
    for (int k = 0; k < 3; ++k) {
      const float a = at(down[k] - (column > 0 ? 1 : 0));
      const float b = at(down[k]);
      const float c = at(down[k] + (column + 1 < columns ? 1 : 0));
      low = greater(low, lesser(a, lesser(b, c)));
      high = lesser(high, greater(a, greater(b, c)));
      middles[k] = middle(a, b, c);
    }
    const float median = middle(low, middle(middles[0], middles[1], middles[2]), high);
    const bool replaced = std::isfinite(own) && std::fabs(own - median) > threshold;
    result[i] = replaced ? median : own;
    return replaced ? counted.at(i) : 0;
  }
};

struct DivideByAir {
  AirColumns air;
  Index columns;
  float* frames;

  template <class Team>
  FF_KERNEL void operator()(Index number, Team team) const {
    float* const row = frames + number * columns;
    double sum = 0;
    double count = 0;
    for (Index k = team.member(); k < air.left + air.right; k += Team::size) {
      const float value = row[k < air.left ? k : columns - 1 - (k - air.left)];
      if (!std::isfinite(value)) continue;
      sum += value;
      count += 1;
    }
    sum = team.sum(sum);
    count = team.sum(count);
    if (sum <= 0) return;
    const auto factor = static_cast<float>(count / sum);
    for (Index column = team.member(); column < columns; column += Team::size)
      row[column] *= factor;
  }
};

struct BinPixel {
  const float* first_row;  ///< of the first frame
  Index frame_pixels;
  Index frame_columns;
  Index bin_rows;
  Index bin_columns;
  Index rows;
  Index columns;
  float* result;
  FF_HD void operator()(Index i) const {
    const Index line = i / columns;
    const float* const bin = first_row + line / rows * frame_pixels +
                             line % rows * bin_rows * frame_columns +
                             (i - line * columns) * bin_columns;
    float sum = 0;
    for (Index row = 0; row < bin_rows; ++row) {
      for (Index column = 0; column < bin_columns; ++column)
        sum += bin[row * frame_columns + column];
    }
    result[i] = sum / static_cast<float>(bin_rows * bin_columns);
  }
};

struct Roughness {
  const float* frames;
  Index columns;
  FF_HD double operator()(Index i) const {
    const Index column = i % columns;
    if (column == 0 || column + 1 == columns) return 0;
    return std::sqrt(std::fabs(frames[i - 1] - 2 * frames[i] + frames[i + 1]));
  }
};

}  // namespace loops
}  // namespace ff::tomo
