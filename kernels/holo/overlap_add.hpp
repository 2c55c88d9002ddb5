// Overlap-add (Padmanaban et al., ACM Trans. Graph. 38, 214, 2019) puts a windowed hogel on every
// pixel:
//   field[y, x] = sum over y0, x0, v, u of Fy[y - y0, v] Fx[x - x0, u] A[v, u, y0, x0],
// with F from window.hpp. For a band of rows at a time, one pass makes the rays A from the stored
// views and sums along x, and a second sums along y.
#pragma once

#include "kernels/holo/fitted_views.hpp"
#include "kernels/holo/view_disparities.hpp"
#include "kernels/holo/window.hpp"

namespace ff::holo {

enum class RayPhases : std::uint8_t {
  per_point,  ///< all rays of a point in the scene share a random phase, and focus to a pixel
  per_ray,    ///< each has its own, which needs no disparities
  smooth,     ///< none is random, and only the middle views are lit
};

/// The rays A of one channel and frame.
struct PixelRays {
  static constexpr float gains_per_pixel = 32;

  FittedViews views;
  RayPhases phases;
  ViewDisparities disparities;  ///< may be without values, unless the phases are per point
  const std::uint32_t* words;   ///< a random one for each pixel
  const float* bends;           ///< for each view, its phase in turns per pixel of disparity
  const Cx* gains;              ///< the amplitude's factor and its slope, by the disparity's size
  int last_gain;
  float step_down;  ///< as in RayWindow
  float step_across;

  struct Polar {
    float modulus;
    float turns;
  };

  [[nodiscard]] FF_HD Polar at(int v, int u, int y, int x) const {
    const int view = v * views.across.views + u;
    const int width = views.across.pixels;
    const Index pixel = Index{y} * width + x;
    const float modulus = sqrtf(views.light(v, u, static_cast<float>(y), static_cast<float>(x)));
    if (phases == RayPhases::per_ray)
      return {modulus * gains[0].re, as_turns(mixed(words[pixel], view))};
    const float d = disparities.at(Index{view} * views.down.pixels * width + pixel);
    if (phases == RayPhases::smooth) return {modulus * gains[0].re, d * bends[view]};

    // The ray meets its point at (y + rise, x + run).
    const float kv = views.down.steps(v);
    const float ku = views.across.steps(u);
    const float rise = d * disparities.aspect * kv;
    const float run = d * ku;
    const float rows = floorf(rise + 0.5F);
    const float columns = floorf(run + 0.5F);
    const Index point = Index{wrapped(y + static_cast<int>(rows), views.down.pixels)} * width +
                        wrapped(x + static_cast<int>(columns), width);
    const float place = fabsf(d) * gains_per_pixel;
    const int entry = static_cast<int>(place) < last_gain ? static_cast<int>(place) : last_gain;
    const Cx gain = gains[entry];
    return {modulus * (gain.re + gain.im * (place - static_cast<float>(entry))),
            as_turns(words[point]) + d * bends[view] + step_down * kv * (rise - rows) +
                step_across * ku * (run - columns)};
  }

 private:
  FF_HD static float as_turns(std::uint32_t word) {
    return static_cast<float>(static_cast<int>(word >> 8U)) * 0x1p-24F;
  }

  /// A point beyond the hologram borrows its phase from the far side.
  FF_HD static int wrapped(int place, int count) {
    return place >= 0 && place < count ? place : (place % count + count) % count;
  }

  /// A word of its own for each view, by MurmurHash3's finaliser.
  FF_HD static std::uint32_t mixed(std::uint32_t word, int view) {
    word += 0x9E3779B9U * static_cast<std::uint32_t>(view);
    word = (word ^ word >> 16U) * 0x85EBCA6BU;
    word = (word ^ word >> 13U) * 0xC2B2AE35U;
    return word ^ word >> 16U;
  }
};

/// F as [view, t + reach].
struct WindowTaps {
  const Cx* taps;
  int reach;

  [[nodiscard]] FF_HD int count() const { return 2 * reach + 1; }
};

/// The first pass: sums[y0 - first_row, v, x] = sum over x0, u of Fx[x - x0, u] A[v, u, y0, x0].
struct RowSums {
  PixelRays rays;
  WindowTaps across;
  int first_row;
  int rows;
  Cx* sums;
};

/// The most taps that a window may have.
constexpr int most_window_taps = 257;

/// One channel's tables.
class OverlapAdd {
 public:
  struct Optics {
    RayWindow down;
    RayWindow across;
    double sine_step;  ///< between the angles of neighbouring views
    double waves;      ///< wavelengths in the depth of one pixel of disparity along x
  };

  /// Work arrays, which all channels may share.
  struct Scratch {
    Scratch(const Shape& plane, int view_rows, Device device);
    [[nodiscard]] static Index bytes(const Shape& plane, int view_rows);

    Array<std::uint32_t> words;
    Array<Cx> sums;
  };

  OverlapAdd(const Optics& optics, RayPhases phases, Device device);

  /// The random phases are those of the seed and the stream of `views.rays`.
  void apply(const FittedViews& views, const ViewDisparities& disparities, const Scratch& scratch,
             const View<Complex>& field) const;

 private:
  Optics optics_;
  RayPhases phases_;
  Array<Cx> down_;
  Array<Cx> across_;
  Array<float> bends_;
  Array<Cx> gains_;
};

void sum_rows(Cuda, const RowSums& pass);

namespace loops {

struct DrawWords {
  std::uint64_t seed;
  std::uint64_t stream;
  std::uint32_t* words;
  FF_HD void operator()(Index i) const { words[i] = random_words(seed, stream, i).a; }
};

/// The second pass. A call adds to a few rows of one column, which share their loads.
struct SumColumns {
  static constexpr int together = 4;

  RowSums band;
  WindowTaps down;
  Cx* field;

  FF_HD void operator()(Index i) const {
    const int width = band.rays.views.across.pixels;
    const int views = band.rays.views.down.views;
    const int top = band.first_row - down.reach + static_cast<int>(i / width) * together;
    const auto x = static_cast<int>(i % width);
    Cx totals[together] = {};
    for (int from = top - down.reach; from < top + together + down.reach; ++from) {
      if (from < band.first_row || from >= band.first_row + band.rows) continue;
      const Cx* const sums = band.sums + Index{from - band.first_row} * views * width + x;
      for (int v = 0; v < views; ++v) {
        const Cx sum = sums[Index{v} * width];
        for (int row = 0; row < together; ++row) {
          const int tap = top + row - from + down.reach;
          if (tap >= 0 && tap < down.count())
            totals[row] += down.taps[v * down.count() + tap] * sum;
        }
      }
    }
    for (int row = 0; row < together; ++row) {
      if (top + row >= 0 && top + row < band.rays.views.down.pixels)
        field[Index{top + row} * width + x] += totals[row];
    }
  }
};

}  // namespace loops
}  // namespace ff::holo
