// The disparity of each ray, on the hologram's pixels.
#pragma once

#include "kernels/holo/fitted_views.hpp"

namespace ff::holo {

/// Maps [view, y, x], in 16 bits. Without values, every disparity is 0.
struct ViewDisparities {
  const std::int16_t* values = nullptr;
  float unit = 1;    ///< pixels along x per view step
  float aspect = 1;  ///< a pixel's width over its height, which gives the disparity along y

  [[nodiscard]] FF_HD float at(Index ray) const {
    return values == nullptr ? 0 : unit * static_cast<float>(values[ray]);
  }
};

/// How a stored map becomes one on the hologram.
struct MapFit {
  AxisFit down;
  AxisFit across;
  float v;  ///< the view that the map belongs to, in steps from the middle of the grid
  float u;
  float factor;  ///< the new values are factor times the stored ones, plus offset
  float offset;
};

/// It interpolates, except across an edge in depth.
void fit_map(const MapFit& fit, const View<const float>& stored, const View<float>& fitted);

/// Makes the map [y, x] of the view that is (v, u) steps from that of `map`, in multiples of
/// `format.unit`. Each value moves to its nearest pixel, and the nearest surface wins a collision.
/// A hole is what a surface uncovered as it moved, so it takes the farther of its two ends along
/// that motion.
void move_map(const View<const float>& map, float v, float u, const ViewDisparities& format,
              const View<int>& scratch, const View<std::int16_t>& moved);

namespace loops {

struct FitMap {
  MapFit fit;
  const float* stored;
  float* fitted;

  FF_HD void operator()(Index i) const {
    constexpr float edge = 0.25;  // in the stored map's unit
    const Index y = i / fit.across.pixels;
    const Neighbours rows = fit.down.around(static_cast<float>(y), fit.v);
    const Neighbours columns = fit.across.around(static_cast<float>(i % fit.across.pixels), fit.u);
    const auto at = [&](bool lower, bool right) {
      return stored[Index{lower ? rows.second : rows.first} * fit.across.stored +
                    (right ? columns.second : columns.first)];
    };
    const float nearest = at(rows.weight > 0.5F, columns.weight > 0.5F);
    float value = nearest;
    for (int corner = 0; corner < 4; ++corner) {
      const bool lower = corner / 2 == 1;
      const bool right = corner % 2 == 1;
      const float difference = at(lower, right) - nearest;
      if (fabsf(difference) > edge) continue;
      value += difference * (lower ? rows.weight : 1 - rows.weight) *
               (right ? columns.weight : 1 - columns.weight);
    }
    fitted[i] = fit.factor * value + fit.offset;
  }
};

/// `landed` holds values plus `bias`, and so 0 in a hole.
struct MovingMap {
  static constexpr int bias = 1 << 16;

  const float* map;
  int height;
  int width;
  float down;  ///< pixels that a value of 1 moves
  float across;
  float unit;
  int* landed;

  [[nodiscard]] FF_HD int coded(Index i) const {
    return static_cast<int>(rintf(map[i] / unit)) + bias;
  }

  /// The pixel that lies `times` such moves from (y, x); negative beyond the map.
  [[nodiscard]] FF_HD Index pixel_from(int y, int x, float times) const {
    const int row = y + static_cast<int>(floorf(times * down + 0.5F));
    const int column = x + static_cast<int>(floorf(times * across + 0.5F));
    const bool inside = row >= 0 && row < height && column >= 0 && column < width;
    return inside ? Index{row} * width + column : -1;
  }
};

struct LandValues : MovingMap {
  FF_HD void operator()(Index i) const {
    const Index to = pixel_from(static_cast<int>(i / width), static_cast<int>(i % width), map[i]);
    if (to < 0) return;
    const int value = coded(i);
#ifdef __CUDA_ARCH__
    atomicMax(landed + to, value);
#else
    int held = 0;
    while (held < value && !__atomic_compare_exchange_n(landed + to, &held, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
  }
};

struct FillHoles : MovingMap {
  std::int16_t* moved;

  FF_HD void operator()(Index i) const {
    int value = landed[i];
    if (value == 0) {
      const int ahead = end_of_hole(i, 1);
      const int behind = end_of_hole(i, -1);
      value = ahead == 0 || (behind != 0 && behind < ahead) ? behind : ahead;
    }
    moved[i] = static_cast<std::int16_t>((value == 0 ? coded(i) : value) - bias);
  }

 private:
  /// 0 where the hole reaches the map's edge.
  [[nodiscard]] FF_HD int end_of_hole(Index i, float direction) const {
    const float step = direction / fmaxf(fabsf(down), fabsf(across));
    const auto y = static_cast<int>(i / width);
    const auto x = static_cast<int>(i % width);
    for (int pixels = 1;; ++pixels) {
      const Index at = pixel_from(y, x, step * static_cast<float>(pixels));
      if (at < 0) return 0;
      if (landed[at] != 0) return landed[at];
    }
  }
};

}  // namespace loops
}  // namespace ff::holo
