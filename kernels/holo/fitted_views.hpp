// The views as pictures on the hologram's own pixels: scaled, centred on black, and shifted to the
// ray plane.
#pragma once

#include "kernels/holo/rays.hpp"

namespace ff::holo {

/// How one axis of a stored picture lies on the hologram.
struct AxisFit {
  int pixels;  ///< of the hologram
  int first;   ///< of the pixels that show the picture
  int count;
  int stored;   ///< pixels of the stored picture
  float ratio;  ///< stored pixels in one of the hologram
  int views;
  float shift;  ///< the disparity that becomes 0, in stored pixels per view step

  /// A view's place, in steps from the middle of the grid.
  [[nodiscard]] FF_HD float steps(int view) const {
    return static_cast<float>(view) - 0.5F * static_cast<float>(views - 1);
  }

  /// A picture that reaches the hologram's edge goes on beyond it.
  [[nodiscard]] FF_HD bool shows(float place) const {
    return (first == 0 || place > static_cast<float>(first) - 0.5F) &&
           (first + count == pixels || place < static_cast<float>(first + count) - 0.5F);
  }

  [[nodiscard]] FF_HD Neighbours around(float place, float view_steps) const {
    return Neighbours::of(
        (place - static_cast<float>(first) + 0.5F) * ratio - 0.5F - shift * view_steps, stored);
  }
};

struct FittedViews {
  Rays rays;  ///< of one channel, as they are stored
  AxisFit down;
  AxisFit across;

  /// The intensity of view (v, u) at a place on the hologram.
  [[nodiscard]] FF_HD float light(int v, int u, float y, float x) const {
    const float found = rays.light(v * across.views + u, down.around(y, down.steps(v)),
                                   across.around(x, across.steps(u)));
    return down.shows(y) && across.shows(x) ? found : 0;
  }

  [[nodiscard]] Shape plane() const { return {down.pixels, across.pixels}; }
};

}  // namespace ff::holo
