// EMC's expand step: from the model to the matrix X [hypothesis, pixel] that the frames are
// multiplied with.
#pragma once

#include "kernels/core/rounded_matrix.hpp"
#include "kernels/emc/model_grid.hpp"

namespace ff::emc {

/// What the likelihood needs of a slice W: a value X for each pixel, and a total u over the pixels.
struct SliceForm {
  bool logarithm;  ///< Poisson: X = ln W and u = sum W. Gaussian: X = W and u = sum W^2.
  float floor;     ///< W is raised to at least this before its logarithm is taken

  /// g for each good pixel, which multiplies its X and its term in u; null for 1.
  const float* weights = nullptr;

  [[nodiscard]] FF_HD float x(float w) const { return logarithm ? logf(w > floor ? w : floor) : w; }
  [[nodiscard]] FF_HD float u(float w) const { return logarithm ? w : w * w; }
  [[nodiscard]] FF_HD float g(int pixel) const { return weights == nullptr ? 1 : weights[pixel]; }
};

struct Moments {
  float mean;
  float variance;
};

/// The mean and variance of each pixel's X over these hypotheses.
void measure_pixels(Slicer slicer, SliceForm form, const View<const Hypothesis>& hypotheses,
                    const View<Moments>& moments);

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
  const Hypothesis* hypotheses;
  int count;
  Moments* moments;

  template <class Team>
  FF_KERNEL void operator()(Index pixel, Team team) const {
    double sum = 0;
    double squares = 0;
    for (int i = team.member(); i < count; i += Team::size) {
      const double x =
          form.g(static_cast<int>(pixel)) * form.x(slicer(hypotheses[i], static_cast<int>(pixel)));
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
