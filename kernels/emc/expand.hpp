// EMC's expand step: from the model to the matrix X [hypothesis, pixel] that the frames are
// multiplied with.
#pragma once

#include "kernels/core/rounded_matrix.hpp"
#include "kernels/emc/model_grid.hpp"

namespace ff::emc {

/// On a GPU by its special function unit, to a few units in the last place.
FF_HD inline float quick_log(float x) {
#ifdef __CUDA_ARCH__
  return __logf(x);
#else
  return logf(x);
#endif
}

/// What the likelihood needs of a slice W: a value X for each pixel, and a total u over the pixels.
struct SliceForm {
  bool logarithm;  ///< Poisson: X = ln W and u = sum W. Gaussian: X = W and u = sum W^2.
  float floor;     ///< W is raised to at least this before its logarithm is taken

  /// g for each good pixel, which multiplies its X and its term in u; null for 1.
  const float* weights = nullptr;

  [[nodiscard]] FF_HD float floored(float w) const { return w > floor ? w : floor; }
  [[nodiscard]] FF_HD double floored_total(double u, Index pixels) const {
    return (u > 0 ? u : 0) + floor * static_cast<double>(pixels);
  }
  [[nodiscard]] FF_HD float x(float w) const { return logarithm ? logf(floored(w)) : w; }
  [[nodiscard]] FF_HD float u(float w) const { return logarithm ? w : w * w; }
  [[nodiscard]] FF_HD float g(int pixel) const { return weights == nullptr ? 1 : weights[pixel]; }
};

/// How a slice W and the pixels' background b make a frame's mean values.
struct Mixture {
  float signal = 1;
  float background = 0;
  const float* pixels = nullptr;  ///< b

  /// It is never 0, even where b is and the product underflows.
  [[nodiscard]] FF_HD float mean(float w, float b) const {
    return fmaxf(signal * w + background * b, 1e-37F);
  }
  [[nodiscard]] FF_HD float share(float w, float b) const { return signal * w / mean(w, b); }
};

struct Moments {
  float mean;
  float variance;
};

/// The mean and variance of each pixel's X over these hypotheses, with any background.
void measure_pixels(Slicer slicer, SliceForm form, Mixture mixture,
                    const View<const Hypothesis>& hypotheses, const View<Moments>& moments);

/// Writes X less its pixel's mean to `slices`, and each hypothesis's u to `totals`. The centred
/// values are small, so they lose less to float16. Padding rows and columns, beyond the hypotheses
/// and the moments, become 0.
void expand(Slicer slicer, SliceForm form, const View<const Hypothesis>& hypotheses,
            const View<const Moments>& moments, const RoundedMatrix& slices,
            const View<double>& totals);

namespace loops {

/// A team (a block, on a GPU) takes one pixel, and its threads divide the hypotheses.
struct MeasurePixel {
  Slicer slicer;
  SliceForm form;
  Mixture mixture;
  const Hypothesis* hypotheses;
  int count;
  Moments* moments;

  template <class Team>
  FF_KERNEL void operator()(Index pixel, Team team) const {
    double sum = 0;
    double squares = 0;
    for (int i = team.member(); i < count; i += Team::size) {
      const auto number = static_cast<int>(pixel);
      const float w = slicer(hypotheses[i], number);
      const double x =
          form.g(number) * (mixture.pixels == nullptr
                                ? form.x(w)
                                : logf(mixture.mean(form.floored(w), mixture.pixels[number])));
      sum += x;
      squares += x * x;
    }
    sum = team.sum(sum);
    squares = team.sum(squares);
    if (team.member() != 0) return;
    const double variance = (squares - sum * sum / count) / count;
    moments[pixel] = {static_cast<float>(sum / count),
                      static_cast<float>(variance > 0 ? variance : 0)};
  }
};

/// A team (a block, on a GPU) takes a few hypotheses, each of which is one row of X. A thread loads
/// a pixel once for all of them, rotates it into the model and interpolates there, with their loads
/// in flight together. Neighbouring threads write neighbouring pixels, and the team sums u.
struct Expand {
  static constexpr int together = 4;
  static_assert(padded(1) % together == 0);

  Slicer slicer;
  SliceForm form;
  const Hypothesis* hypotheses;
  Index hypothesis_count;
  const Moments* moments;
  int pixel_count;
  RoundedMatrix slices;
  double* totals;

  template <class Team>
  FF_KERNEL void operator()(Index group, Team team) const {
    const Index first = group * together;
    if (first < hypothesis_count) fill(first, team);
    for (Index row = first; row < first + together; ++row) {
      for (Index pixel = (row < hypothesis_count ? pixel_count : 0) + team.member();
           pixel < slices.stride; pixel += Team::size)
        slices.put(row * slices.stride + pixel, 0);
    }
  }

 private:
  template <class Team>
  FF_KERNEL void fill(Index first, Team team) const {
    const int count =
        hypothesis_count - first < together ? static_cast<int>(hypothesis_count - first) : together;
    Hypothesis own[together];
    for (int k = 0; k < together; ++k) own[k] = hypotheses[first + (k < count ? k : 0)];
    typename Team::Sum parts[together] = {};
    for (int number = team.member(); number < pixel_count; number += Team::size) {
      const Pixel pixel = slicer.pixels[number];
      const float g = form.g(number);
      const float mean = moments[number].mean;
      float values[together];
      for (int k = 0; k < together; ++k) values[k] = slicer.intensity(own[k], pixel.position);
      for (int k = 0; k < together; ++k) {
        const float w = pixel.correction * values[k];
        parts[k] += g * form.u(w);
        if (k < count) slices.put((first + k) * slices.stride + number, g * form.x(w) - mean);
      }
    }
    for (int k = 0; k < together; ++k) {
      const double total = team.sum(parts[k]);
      if (team.member() == 0 && k < count) totals[first + k] = total;
    }
  }
};

}  // namespace loops
}  // namespace ff::emc
