// The rays that a field shows, by a short-time Fourier transform with the window F of window.hpp:
//   S[y0, v, u, x0] = sum over s, t of conj(Fy[s, v] Fx[t, u]) field[y0 + s, x0 + t],
// at three or so places (y0, x0) per hogel's width, and scaled so that a diffuse field has the same
// intensity in its rays. Only the sums along x are stored. Views k and -k share their products, as
// in hogels.hpp.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/holo/window.hpp"

#ifdef __CUDACC__
#include "kernels/core/gpu/atomic_add.cuh"
#endif

namespace ff::holo {

struct AnalysisAxis {
  static constexpr int together = 5;  ///< pairs of views that a thread has in its registers

  AnalysisAxis(const RayWindow& window, Index length)
      : pixels(static_cast<int>(length)),
        views(window.views),
        reach(window.reach()),
        stride(std::max(static_cast<int>(std::lround(window.period / 3)), 1)),
        places((pixels + stride - 1) / stride) {}

  int pixels;
  int views;
  int reach;
  int stride;
  int places;
  const Cx* waves = nullptr;  ///< F as [t from 0, view of the first half]

  [[nodiscard]] FF_HD int half() const { return (views + 1) / 2; }
  [[nodiscard]] FF_HD int pitch() const { return (half() + together - 1) / together * together; }
  [[nodiscard]] FF_HD int pixel_of(int place) const { return place * stride + stride / 2; }

  /// The first and the last place whose window holds a pixel.
  [[nodiscard]] FF_HD int first_place(int pixel) const {
    const int least = pixel - reach - stride / 2;
    return least > 0 ? (least + stride - 1) / stride : 0;
  }
  [[nodiscard]] FF_HD int last_place(int pixel) const {
    const int last = (pixel + reach - stride / 2) / stride;
    return last < places ? last : places - 1;
  }

  /// The rays of some views from `first` on, and of their mirror images in the grid.
  struct Group {
    Cx low[together];
    Cx high[together];
  };

  /// The line's values lie `step` apart.
  [[nodiscard]] FF_HD Group analyse(const Cx* line, Index step, int place, int first) const {
    const int middle = pixel_of(place);
    Cx even[together] = {};
    Cx odd[together] = {};
    for (int t = 0; t <= reach; ++t) {
      const Cx after = middle + t < pixels ? line[(middle + t) * step] : Cx{};
      const bool inside = t > 0 && middle >= t && middle - t < pixels;
      const Cx before = inside ? line[(middle - t) * step] : Cx{};
      for (int i = 0; i < together; ++i) {
        const Cx wave = waves[t * pitch() + first + i];
        even[i] += wave.re * (after + before);
        odd[i] += wave.im * Cx{before.im - after.im, after.re - before.re};
      }
    }
    Group rays{};
    for (int i = 0; i < together; ++i) {
      rays.low[i] = even[i] - odd[i];
      rays.high[i] = even[i] + odd[i];
    }
    return rays;
  }

  /// Whether that view of the first half has a mirror image other than itself.
  [[nodiscard]] FF_HD bool is_paired(int view) const { return 2 * view + 1 < views; }
};

/// One channel's tables. Fields are [frame, y, x], and their halfway sums [frame, y, u, x0].
class RayAnalysis {
 public:
  RayAnalysis(const RayWindow& down, const RayWindow& across, const Shape& plane, Device device);

  [[nodiscard]] const AnalysisAxis& down() const { return down_; }
  [[nodiscard]] const AnalysisAxis& across() const { return across_; }

  /// Fills `halfway`, and gives the sum of |S|^2 over the frames.
  void intensities(const View<const Complex>& fields, const View<Complex>& halfway,
                   const View<float>& sums) const;

  /// fields = S^H (weights S), from the halfway sums. `spare` is of their size.
  void weighted_adjoint(const View<const Complex>& halfway, const View<const float>& weights,
                        const View<Complex>& spare, const View<Complex>& fields) const;

 private:
  AnalysisAxis down_;
  AnalysisAxis across_;
  Array<Cx> down_waves_;
  Array<Cx> across_waves_;
};

namespace loops {

struct AnalyseRows {
  AnalysisAxis across;
  const Cx* fields;
  Cx* halfway;

  FF_HD void operator()(Index i) const {
    const Index row = i / across.places;
    const auto place = static_cast<int>(i - row * across.places);
    Cx* const to = halfway + row * across.views * across.places + place;
    for (int first = 0; first < across.half(); first += AnalysisAxis::together) {
      const AnalysisAxis::Group rays =
          across.analyse(fields + row * across.pixels, 1, place, first);
      for (int k = 0; k < AnalysisAxis::together; ++k) {
        const int view = first + k;
        if (view < across.half()) to[Index{view} * across.places] = rays.low[k];
        if (across.is_paired(view))
          to[Index{across.views - 1 - view} * across.places] = rays.high[k];
      }
    }
  }
};

struct RayIntensities {
  AnalysisAxis down;
  Index columns;  ///< of the halfway sums
  Index frames;
  const Cx* halfway;
  float* sums;

  FF_HD void operator()(Index i) const {
    const auto place = static_cast<int>(i / columns);
    const Index column = i - place * columns;
    float* const to = sums + Index{place} * down.views * columns + column;
    for (int first = 0; first < down.half(); first += AnalysisAxis::together) {
      float low[AnalysisAxis::together] = {};
      float high[AnalysisAxis::together] = {};
      for (Index frame = 0; frame < frames; ++frame) {
        const AnalysisAxis::Group rays =
            down.analyse(halfway + frame * down.pixels * columns + column, columns, place, first);
        for (int k = 0; k < AnalysisAxis::together; ++k) {
          low[k] += squared(rays.low[k]);
          high[k] += squared(rays.high[k]);
        }
      }
      for (int k = 0; k < AnalysisAxis::together; ++k) {
        const int view = first + k;
        if (view < down.half()) to[view * columns] = low[k];
        if (down.is_paired(view)) to[(down.views - 1 - view) * columns] = high[k];
      }
    }
  }
};

/// A call owns a stretch of one column. It goes down the places whose windows reach that stretch,
/// makes their rays again, weighs them, and adds them back.
struct WeighColumns {
  static constexpr int stretch = 16;  ///< in places

  AnalysisAxis down;
  Index columns;
  Index frames;
  const Cx* halfway;
  const float* weights;
  Cx* weighed;

  FF_HD void operator()(Index i) const {
    const Index column = i % columns;
    const Index start = i / columns % frames * down.pixels * columns + column;
    const int top = static_cast<int>(i / columns / frames) * stretch * down.stride;
    const int end =
        top + stretch * down.stride < down.pixels ? top + stretch * down.stride : down.pixels;
    int cleared = top;
    const auto add = [&](int row, Cx value) {
      if (row >= top && row < end) add_to(weighed + start + row * columns, value);
    };
    const int last = down.last_place(end - 1);
    for (int place = down.first_place(top); place <= last; ++place) {
      const int middle = down.pixel_of(place);
      for (; cleared < end && cleared <= middle + down.reach; ++cleared)
        weighed[start + cleared * columns] = {};
      for (int first = 0; first < down.half(); first += AnalysisAxis::together) {
        const AnalysisAxis::Group rays = weighted(halfway + start, column, place, first);
        for (int t = 0; t <= down.reach; ++t) {
          Cx even{};
          Cx odd{};
          for (int k = 0; k < AnalysisAxis::together; ++k) {
            const Cx wave = down.waves[t * down.pitch() + first + k];
            even += wave.re * rays.low[k];
            odd += wave.im * rays.high[k];
          }
          add(middle + t, even + odd);
          if (t > 0) add(middle - t, even - odd);
        }
      }
    }
  }

 private:
  /// Each pair's sum as `low`, and i times its difference as `high`.
  [[nodiscard]] FF_HD AnalysisAxis::Group weighted(const Cx* line, Index column, int place,
                                                   int first) const {
    AnalysisAxis::Group rays = down.analyse(line, columns, place, first);
    const float* const own = weights + Index{place} * down.views * columns + column;
    for (int k = 0; k < AnalysisAxis::together; ++k) {
      const int view = first + k;
      const Cx low = (view < down.half() ? own[view * columns] : 0) * rays.low[k];
      const Cx high =
          (down.is_paired(view) ? own[(down.views - 1 - view) * columns] : 0) * rays.high[k];
      rays.low[k] = low + high;
      rays.high[k] = {high.im - low.im, low.re - high.re};
    }
    return rays;
  }

  /// Only one thread adds to a value. On the GPU an atomic add spares it the wait for a load.
  FF_HD static void add_to(Cx* sum, Cx value) {
#ifdef __CUDA_ARCH__
    add_atomically(&sum->re, float2{value.re, value.im});
#else
    *sum += value;
#endif
  }
};

struct SpreadRows {
  AnalysisAxis across;
  const Cx* halfway;
  Cx* fields;

  FF_HD void operator()(Index i) const {
    const Index row = i / across.pixels;
    const auto x = static_cast<int>(i - row * across.pixels);
    const Cx* const rays = halfway + row * across.views * across.places;
    const int last = across.last_place(x);
    Cx sum{};
    for (int place = across.first_place(x); place <= last; ++place) {
      const int t = x - across.pixel_of(place);
      const Cx* const waves = across.waves + Index{t < 0 ? -t : t} * across.pitch();
      Cx odd{};
      for (int view = 0; view < across.half(); ++view) {
        const int mirror = across.views - 1 - view;
        const Cx low = rays[view * across.places + place];
        const Cx high = mirror > view ? rays[mirror * across.places + place] : Cx{};
        sum += waves[view].re * (low + high);
        odd += waves[view].im * Cx{high.im - low.im, low.re - high.re};
      }
      sum = t < 0 ? sum - odd : sum + odd;
    }
    fields[i] = sum;
  }
};

}  // namespace loops
}  // namespace ff::holo
