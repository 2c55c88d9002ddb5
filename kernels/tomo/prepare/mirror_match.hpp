// Kernels of the centre search: opposite views are mirror images about the rotation axis.
#pragma once

#include <vector>

#include "kernels/core/array.hpp"

namespace ff::tomo {

/// Adds weight x the mean of each band of rows of `frame` [row, column] to profiles [band, column].
void add_bands(float weight, const View<const float>& frame, const View<float>& profiles);

/// The median of each value and its four nearest neighbours in its profile. A stuck column is its
/// own mirror image, so it would attract the search.
Array<float> without_spikes(const View<const float>& profiles);

struct MirrorMoments {
  double difference;  ///< the variance of a(u) - b(t - u) where both exist, summed over profiles
  double contrast;    ///< likewise, the variance of a plus that of b
};

/// Compares profiles a and b [profile, column u] of opposite views. There is a result for each
/// t = 0, ..., 2 columns - 2, whose trial centre is t / 2.
std::vector<MirrorMoments> mirror_moments(const View<const float>& a, const View<const float>& b);

FF_HD inline float median_of_five(const float* v) {
  // The least and the greatest of any four are not the median of five.
  const float a = std::fmax(std::fmin(v[0], v[1]), std::fmin(v[2], v[3]));
  const float b = std::fmin(std::fmax(v[0], v[1]), std::fmax(v[2], v[3]));
  return std::fmax(std::fmin(a, b), std::fmin(std::fmax(a, b), v[4]));
}

namespace loops {

struct AddBand {
  float weight;
  const float* frame;
  Index rows;
  Index columns;
  Index bands;
  float* profiles;
  FF_HD void operator()(Index i) const {
    const Index band = i / columns;
    const Index begin = band * rows / bands;
    const Index end = (band + 1) * rows / bands;
    float sum = 0;
    for (Index row = begin; row < end; ++row) sum += frame[row * columns + i % columns];
    profiles[i] += weight * sum / static_cast<float>(end - begin);
  }
};

struct MedianOfFive {
  const float* profiles;
  Index columns;
  float* result;
  FF_HD void operator()(Index i) const {
    const Index column = i % columns;
    const Index inside = column + 3 > columns ? columns - 3 : column;
    const float* const v = profiles + i - column + (inside < 2 ? 2 : inside) - 2;
    result[i] = median_of_five(v);
  }
};

struct MirrorTrial {
  const float* a;
  const float* b;
  Index profiles;
  Index columns;
  MirrorMoments* moments;
  FF_HD void operator()(Index trial) const {
    const Index begin = trial < columns ? 0 : trial - columns + 1;
    const Index end = trial - begin + 1;
    const auto count = static_cast<double>(end - begin);
    MirrorMoments total{0, 0};
    for (Index profile = 0; profile < profiles; ++profile) {
      double sum_a = 0;
      double sum_b = 0;
      double squares = 0;
      double products = 0;
      for (Index column = begin; column < end; ++column) {
        const double x = a[profile * columns + column];
        const double y = b[profile * columns + trial - column];
        sum_a += x;
        sum_b += y;
        squares += x * x + y * y;
        products += x * y;
      }
      const double contrast = (squares - (sum_a * sum_a + sum_b * sum_b) / count) / count;
      total.contrast += contrast;
      total.difference += contrast - 2 * (products - sum_a * sum_b / count) / count;
    }
    moments[trial] = total;
  }
};

}  // namespace loops
}  // namespace ff::tomo
