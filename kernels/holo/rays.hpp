// The rays of one channel of a light field, as complex amplitudes.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/core/random.hpp"

namespace ff::holo {

/// A light field of `down` x `across` views of `height` x `width` pixels. Pixel (y, x) of all views
/// (v, u) makes one hogel, or holographic element. A plane of hogels holds that ray at
/// [y * down + v, x * across + u].
struct Hogels {
  int down = 1;
  int across = 1;
  int height = 1;
  int width = 1;

  [[nodiscard]] FF_HD int views() const { return down * across; }
  [[nodiscard]] FF_HD Index rows() const { return Index{height} * down; }
  [[nodiscard]] FF_HD Index columns() const { return Index{width} * across; }
  [[nodiscard]] Shape plane() const { return {rows(), columns()}; }
};

/// The two pixels around a place along one axis.
struct Neighbours {
  int first;
  int second;
  float weight;  ///< of the second

  /// Beyond the pixels, the outermost repeat.
  [[nodiscard]] FF_HD static Neighbours of(float place, int pixels) {
    const auto last = static_cast<float>(pixels - 1);
    const float inside = place < 0 ? 0 : (place > last ? last : place);
    const int first = static_cast<int>(inside);
    return {first, first + 1 < pixels ? first + 1 : first, inside - static_cast<float>(first)};
  }
};

/// Reads views [view, y, x, channel] of amplitudes, or of 8-bit levels that a table turns into
/// them.
struct Rays {
  static constexpr int together = 4;  ///< the phases that one call of the generator gives

  Hogels hogels;
  const float* amplitudes = nullptr;  ///< this channel's first value, or the table for `levels`
  const std::uint8_t* levels = nullptr;
  int channels = 1;

  float shift = 0;  ///< refocuses the views so that this disparity, in pixels per view, becomes 0
  bool random_phase = false;
  std::uint64_t seed = 0;
  std::uint64_t stream = 0;

  /// Without the shift.
  [[nodiscard]] FF_HD float stored(int view, int y, int x) const {
    const Index view_size = Index{hogels.height} * hogels.width * channels;
    const Index at = view * view_size + (Index{y} * hogels.width + x) * channels;
    return amplitudes[levels == nullptr ? at : levels[at]];
  }

  /// The rays of that view alone.
  [[nodiscard]] Rays of_view(Index view) const {
    Rays alone = *this;
    alone.hogels.down = alone.hogels.across = 1;
    const Index first = view * hogels.height * hogels.width * channels;
    if (levels == nullptr) alone.amplitudes += first;
    if (levels != nullptr) alone.levels += first;
    return alone;
  }

  /// The intensity between stored pixels.
  [[nodiscard]] FF_HD float light(int view, Neighbours rows, Neighbours columns) const {
    const auto along = [&](int row) {
      const float left = stored(view, row, columns.first);
      const float right = stored(view, row, columns.second);
      return (1 - columns.weight) * left * left + columns.weight * right * right;
    };
    return (1 - rows.weight) * along(rows.first) + rows.weight * along(rows.second);
  }

  /// Beyond a row its last amplitude repeats.
  [[nodiscard]] FF_HD float amplitude(int view, int y, int x) const {
    const int column = x < hogels.width ? x : hogels.width - 1;
    return shift == 0 ? stored(view, y, column) : shifted(view, y, column);
  }

  /// Pixels `x` and the next three of a row, where x is a multiple of 4.
  FF_HD void load(int view, int y, int x, Cx (&rays)[together]) const {
    for (int i = 0; i < together; ++i) rays[i] = {amplitude(view, y, x + i), 0};
    if (random_phase) draw_phases(view, y, x, rays);
  }

  /// Gives random phases to four such rays, which must be real.
  FF_HD void draw_phases(int view, int y, int x, Cx (&rays)[together]) const {
    const Index draws = (hogels.width + together - 1) / together;
    const RandomWords words =
        random_words(seed, stream, (Index{view} * hogels.height + y) * draws + x / together);
    const std::uint32_t phases[together] = {words.a, words.b, words.c, words.d};
    for (int i = 0; i < together; ++i) {
      rays[i] = rays[i].re * quick_turn(static_cast<float>(phases[i]) * 0x1p-32F);
    }
  }

 private:
  [[nodiscard]] FF_HD Neighbours around(int pixel, int pixels, int view, int views) const {
    const float steps = static_cast<float>(view) - 0.5F * static_cast<float>(views - 1);
    return Neighbours::of(static_cast<float>(pixel) - shift * steps, pixels);
  }

  [[nodiscard]] FF_HD float shifted(int view, int y, int x) const {
    return sqrtf(light(view, around(y, hogels.height, view / hogels.across, hogels.down),
                       around(x, hogels.width, view % hogels.across, hogels.across)));
  }
};

}  // namespace ff::holo
