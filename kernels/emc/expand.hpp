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

/// A team (a block, on a GPU) takes one hypothesis, which is one row of X. A thread rotates a pixel
/// into the model and interpolates there. Neighbouring threads write neighbouring pixels, and the
/// team sums u.
struct Expand {
  Slicer slicer;
  SliceForm form;
  const Hypothesis* hypotheses;
  Index hypothesis_count;
  const Moments* moments;
  int pixel_count;
  RoundedMatrix slices;
  double* totals;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const Index first = row * slices.stride;
    int pixel = team.member();
    if (row < hypothesis_count) {
      const Hypothesis hypothesis = hypotheses[row];

      typename Team::Sum part = 0;
      for (; pixel < pixel_count; pixel += Team::size) {
        const float w = slicer(hypothesis, pixel);
        const float g = form.g(pixel);
        part += g * form.u(w);
        slices.put(first + pixel, g * form.x(w) - moments[pixel].mean);
      }
      const double total = team.sum(part);
      if (team.member() == 0) totals[row] = total;
    }
    for (; pixel < slices.stride; pixel += Team::size) slices.put(first + pixel, 0);
  }
};

}  // namespace loops
}  // namespace ff::emc
