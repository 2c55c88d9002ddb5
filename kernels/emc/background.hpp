// Slices with a background b. A frame then expects M = a W + s b in a pixel, where a and s are its
// own. Frames with the same *level* a / s share X = ln(level W + b), and S = a W / M, the share of
// a pixel's photons that are the particle's.
#pragma once

#include "kernels/emc/expand.hpp"

namespace ff::emc {

/// Levels are rounded to powers of this.
constexpr double level_ratio = 1.25;

/// Writes each hypothesis's u to `totals`, from the first `good` pixels. If `slices` is given, its
/// rows get W in all `pixels`, raised to the floor, and with `free_scales` divided by u.
void take_slices(Slicer slicer, SliceForm form, const View<const Hypothesis>& hypotheses,
                 Index good, Index pixels, bool free_scales, const View<float>& slices,
                 const View<double>& totals);

/// The slices of take_slices [hypothesis, pixel], at one level. The sums N, which are laid out
/// alike, are held divided by the present level's S, so that each level's P^T K simply adds to
/// them.
struct LevelSlices {
  View<const float> slices;
  Index pixels;
  Mixture mixture;

  /// As `expand`, and writes S too unless `shares` is null. Any `sums` are taken over from the
  /// level before, which is `ratio` times this one.
  void mix(SliceForm form, const View<const Moments>& moments, const RoundedMatrix& logarithms,
           const RoundedMatrix* shares, const View<float>& sums, float ratio) const;

  /// sums *= S.
  void keep_signal(const View<float>& sums) const;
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
  int pixels;
  Mixture mixture;
  SliceForm form;
  const Moments* moments;
  int good;
  RoundedMatrix logarithms;
  RoundedMatrix shares;
  bool with_shares;
  float* sums;
  float ratio;

  /// What a pixel needs from memory. Several are loaded before any is used.
  struct Loaded {
    float slice;
    float sum;
    float background;
    float weight;
    float mean;
  };

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    constexpr int together = 4;
    const int count = row < hypotheses ? pixels : 0;
    for (int first = team.member(); first < stride; first += together * Team::size) {
      Loaded all[together] = {};
      for (int k = 0, pixel = first; k < together; ++k, pixel += Team::size) {
        if (pixel >= count) continue;
        all[k] = {slices[row * stride + pixel], sums == nullptr ? 0 : sums[row * stride + pixel],
                  mixture.pixels[pixel], pixel < good ? form.g(pixel) : 0,
                  pixel < good ? moments[pixel].mean : 0};
      }
      for (int k = 0; k < together; ++k) store(row, first + k * Team::size, all[k]);
    }
  }

  FF_KERNEL void store(Index row, int pixel, const Loaded& own) const {
    const float mean = mixture.mean(own.slice, own.background);
    if (own.sum != 0)
      sums[row * stride + pixel] =
          own.sum * (ratio * mean / mixture.mean(ratio * own.slice, own.background));
    if (pixel >= logarithms.stride) return;
    const Index element = row * logarithms.stride + pixel;
    logarithms.put(element, own.weight * quick_log(mean) - own.mean);
    if (with_shares)
      shares.put(element, pixel < good ? mixture.share(own.slice, own.background) : 0);
  }
};

struct KeepSignal {
  const float* slices;
  Index stride;
  int pixels;
  Mixture mixture;
  float* sums;

  template <class Team>
  FF_KERNEL void operator()(Index row, Team team) const {
    for (int pixel = team.member(); pixel < pixels; pixel += Team::size)
      sums[row * stride + pixel] *=
          mixture.share(slices[row * stride + pixel], mixture.pixels[pixel]);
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
