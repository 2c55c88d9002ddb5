// What is done pixel by pixel to fit phase-only frames to target amplitudes. A negative target
// marks a pixel or a ray that does not count.
#pragma once

#include "kernels/core/sums.hpp"
#include "kernels/holo/fitted_views.hpp"
#include "kernels/holo/phase_levels.hpp"
#include "kernels/holo/ray_analysis.hpp"

namespace ff::holo {

/// Pixels that light moves for each view step, along y and x.
struct Slopes {
  float down;
  float across;
};

/// The views' amplitudes, in the layout of the analysis. A ray counts if it meets the hologram
/// after it has moved by `travel`, and its view is at most `widest` steps from the middle.
void ray_targets(const FittedViews& views, const RayAnalysis& analysis, Slopes travel,
                 Slopes widest, const View<float>& targets);

/// The root of the views' mean, each shifted by that disparity, inside a border [y, x].
void focal_target(const FittedViews& views, Slopes disparity, const Shape& border,
                  const View<float>& target);

/// sums[plane, y, x] = the sum of |waves[plane, frame, y, x]|^2 over the frames.
void sum_intensities(const View<const Complex>& waves, const View<float>& sums);

/// Means over what counts, with b = sqrt(sums / frames + 1e-8). They are 0 if nothing does.
struct Agreement {
  double count;
  double targets;   ///< of a^2
  double products;  ///< of a b
  double shown;     ///< of b^2

  [[nodiscard]] double best_scale() const { return shown > 0 ? products / shown : 0; }

  /// The mean of (c b - a)^2.
  [[nodiscard]] double misfit(double c) const {
    return std::max(targets - 2 * c * products + c * c * shown, 0.0);
  }
};

Agreement agreement_of(const View<const float>& targets, const View<const float>& sums,
                       Index frames);

/// Replaces the sums by even - pull a / b, or by 0 where they do not count.
void weigh_misfit(const View<const float>& targets, Index frames, double even, double pull,
                  const View<float>& sums);

/// fields = exp(2 pi i (turns + blend (the nearest level's turns - turns))).
void show_phases(const View<const float>& turns, const PhaseLevels& levels, float blend,
                 const View<Complex>& fields);

/// Uniform from 0 to 1.
void draw_turns(std::uint64_t seed, std::uint64_t stream, const View<float>& turns);

/// A step of Adam (Kingma and Ba, 2015) on the turns, whose slope is Im(conj(field) gradient).
struct AdamStep {
  static constexpr float keeps_mean = 0.9F;
  static constexpr float keeps_square = 0.99F;

  const Cx* fields;
  const Cx* gradients;
  float* turns;
  float* means;
  float* squares;
  float length;        ///< in turns, with the correction of the mean's bias
  float square_scale;  ///< the correction of the square's

  FF_HD void operator()(Index i) const {
    const float slope = (conj(fields[i]) * gradients[i]).im;
    const float mean = keeps_mean * means[i] + (1 - keeps_mean) * slope;
    const float square = keeps_square * squares[i] + (1 - keeps_square) * slope * slope;
    const float moved = turns[i] - length * mean / (sqrtf(square_scale * square) + 1e-20F);
    means[i] = mean;
    squares[i] = square;
    turns[i] = moved - floorf(moved);
  }
};

void take_step(Device device, Index count, const AdamStep& step);

namespace loops {

FF_HD inline float mean_amplitude(float sum, float per_frame) {
  return sqrtf(sum * per_frame + 1e-8F);
}

struct RayTargets {
  FittedViews views;
  AnalysisAxis down;
  AnalysisAxis across;
  Slopes travel;
  Slopes widest;
  float* targets;

  FF_HD void operator()(Index i) const {
    const Index line = i / across.places;
    const auto u = static_cast<int>(line % across.views);
    const auto v = static_cast<int>(line / across.views % down.views);
    const auto y =
        static_cast<float>(down.pixel_of(static_cast<int>(line / across.views / down.views)));
    const auto x = static_cast<float>(across.pixel_of(static_cast<int>(i % across.places)));
    const auto meets = [](const AxisFit& axis, int view, float from, float slope, float most) {
      const float place = from + slope * axis.steps(view);
      return place >= 0 && place <= static_cast<float>(axis.pixels - 1) &&
             fabsf(axis.steps(view)) <= most;
    };
    const bool counts = meets(views.down, v, y, travel.down, widest.down) &&
                        meets(views.across, u, x, travel.across, widest.across);
    targets[i] = counts ? sqrtf(views.light(v, u, y, x)) : -1;
  }
};

struct FocalTarget {
  FittedViews views;
  Slopes disparity;
  int border_rows;
  int border_columns;
  float* target;

  FF_HD void operator()(Index i) const {
    const auto y = static_cast<int>(i / views.across.pixels);
    const auto x = static_cast<int>(i % views.across.pixels);
    target[i] = -1;
    if (y < border_rows || y >= views.down.pixels - border_rows || x < border_columns ||
        x >= views.across.pixels - border_columns)
      return;
    float sum = 0;
    for (int v = 0; v < views.down.views; ++v) {
      for (int u = 0; u < views.across.views; ++u) {
        sum += views.light(v, u, static_cast<float>(y) - disparity.down * views.down.steps(v),
                           static_cast<float>(x) - disparity.across * views.across.steps(u));
      }
    }
    target[i] = sqrtf(sum / static_cast<float>(views.down.views * views.across.views));
  }
};

struct SumIntensities {
  const Cx* waves;
  Index frames;
  Index pixels;
  float* sums;

  FF_HD void operator()(Index i) const {
    const Cx* const first = waves + i / pixels * (frames - 1) * pixels + i;
    float sum = 0;
    for (Index frame = 0; frame < frames; ++frame) sum += squared(first[frame * pixels]);
    sums[i] = sum;
  }
};

struct AgreementTerm {
  const float* targets;
  const float* sums;
  float per_frame;

  FF_HD Sums<4> operator()(Index i) const {
    const float a = targets[i];
    const float b = mean_amplitude(sums[i], per_frame);
    return a < 0 ? Sums<4>{} : Sums<4>{{1, a * a, a * b, b * b}};
  }
};

struct WeighMisfit {
  const float* targets;
  float per_frame;
  float even;
  float pull;
  float* sums;

  FF_HD void operator()(Index i) const {
    const float weight = even - pull * targets[i] / mean_amplitude(sums[i], per_frame);
    sums[i] = targets[i] < 0 ? 0 : weight;
  }
};

struct ShowPhases {
  const float* turns;
  PhaseLevels levels;
  float blend;
  Cx* fields;

  FF_HD void operator()(Index i) const {
    fields[i] = quick_turn(turns[i] + blend * levels.nearest(turns[i]).offset);
  }
};

struct DrawTurns {
  std::uint64_t seed;
  std::uint64_t stream;
  float* turns;

  FF_HD void operator()(Index i) const {
    turns[i] = static_cast<float>(random_words(seed, stream, i).a >> 8U) * 0x1p-24F;
  }
};

}  // namespace loops
}  // namespace ff::holo
