// Slices with a background b. A frame then expects M = a W + s b in a pixel, where a and s are its
// own. Frames with the same *level* a / s share X = ln(level W + b), and S = a W / M, the share of
// a pixel's photons that are the particle's.
#pragma once

#include "kernels/emc/expand.hpp"

namespace ff::emc {

/// Writes each hypothesis's u to `totals`, from the first `good` pixels. If `slices` is given, its
/// rows get W in all `pixels`, raised to the floor, and with `free_scales` divided by u.
void take_slices(Slicer slicer, SliceForm form, const View<const Hypothesis>& hypotheses,
                 Index good, Index pixels, bool free_scales, const View<float>& slices,
                 const View<double>& totals);

/// The slices of take_slices [hypothesis, pixel], at one level.
struct LevelSlices {
  View<const float> slices;
  Index pixels;
  Mixture mixture;

  /// As `expand`, and writes S too unless `shares` is null.
  void mix(SliceForm form, const View<const Moments>& moments, const RoundedMatrix& logarithms,
           const RoundedMatrix* shares) const;

  /// sums = S level_sums, or if it `adds`, sums += that. Both are laid out as the slices.
  void keep_signal(const View<const float>& level_sums, bool adds, const View<float>& sums) const;
};

/// sums[i] = the inner product of row i of a and b.
void sum_row_products(const View<const float>& a, const View<const float>& b,
                      const View<double>& sums);

namespace loops {

/// A team takes one hypothesis, as in the next two.
struct TakeSlice {
  Slicer slicer;
  SliceForm form;
  const Hypothesis* hypotheses;
  int good;
  int pixels;
  bool free_scales;
  float* slices;
  Index stride;
  double* totals;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    const Hypothesis hypothesis = hypotheses[row];
    typename Team::Sum part = 0;
    for (int pixel = team.member(); pixel < pixels; pixel += Team::size) {
      const float w = slicer(hypothesis, pixel);
      if (pixel < good) part += form.g(pixel) * form.u(w);
      if (slices != nullptr) slices[row * stride + pixel] = form.floored(w);
    }
    const double total = team.sum(part);
    if (team.member() == 0) totals[row] = total;
    if (slices == nullptr || !free_scales) return;
    const auto gain = static_cast<float>(1 / form.floored_total(total, good));
    for (int pixel = team.member(); pixel < pixels; pixel += Team::size)
      slices[row * stride + pixel] *= gain;
  }
};

struct MixSlice {
  const float* slices;
  Index stride;
  Index hypotheses;
  Mixture mixture;
  SliceForm form;
  const Moments* moments;
  int good;
  RoundedMatrix logarithms;
  RoundedMatrix shares;
  bool with_shares;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    constexpr int together = 4;  // loads in flight
    const int count = row < hypotheses ? good : 0;
    for (int first = team.member(); first < logarithms.stride; first += together * Team::size) {
      float values[together];
      for (int k = 0, pixel = first; k < together; ++k, pixel += Team::size)
        values[k] = pixel < count ? slices[row * stride + pixel] : 0;
      for (int k = 0, pixel = first; k < together && pixel < logarithms.stride;
           ++k, pixel += Team::size) {
        const bool used = pixel < count;
        const float mean = used ? mixture.mean(values[k], pixel) : 1;
        logarithms.put(row * logarithms.stride + pixel,
                       used ? form.g(pixel) * logf(mean) - moments[pixel].mean : 0);
        if (with_shares) shares.put(row * shares.stride + pixel, mixture.signal * values[k] / mean);
      }
    }
  }
};

struct KeepSignal {
  const float* slices;
  Index stride;
  int pixels;
  Mixture mixture;
  const float* level_sums;
  bool adds;
  float* sums;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    for (int pixel = team.member(); pixel < pixels; pixel += Team::size) {
      const Index i = row * stride + pixel;
      const float own = level_sums[i];
      if (own != 0 || !adds) sums[i] = (adds ? sums[i] : 0) + mixture.share(slices[i], pixel) * own;
    }
  }
};

struct RowProduct {
  const float* a;
  const float* b;
  Index length;
  double* sums;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    typename Team::Sum part = 0;
    for (Index i = row * length + team.member(); i < (row + 1) * length; i += Team::size)
      part += a[i] * b[i];
    const double total = team.sum(part);
    if (team.member() == 0) sums[row] = total;
  }
};

}  // namespace loops
}  // namespace ff::emc
