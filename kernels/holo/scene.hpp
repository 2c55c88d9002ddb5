// A test scene of flat objects in a row, each at its own depth, on black.
#pragma once

#include "kernels/holo/rays.hpp"

namespace ff::holo {

struct Scene {
  Hogels hogels;
  bool points = false;  ///< white spots about a pixel wide, in place of coloured discs
  int objects = 0;
  const float* disparities = nullptr;  ///< from left to right, on the device that draws

  /// Linear light at a place in the picture, seen from (v, u) view steps off the middle. An object
  /// at x0 with the disparity d appears at x0 - d u.
  [[nodiscard]] FF_HD float light(int channel, float v, float u, float y, float x) const {
    const float spacing = static_cast<float>(hogels.width) / static_cast<float>(objects + 1);
    const float radius = fminf(0.6F * spacing, 0.3F * static_cast<float>(hogels.height));
    const int middle_row = hogels.height / 2;
    float nearest = -INFINITY;
    float seen = 0;
    for (int object = 0; object < objects; ++object) {
      const float disparity = disparities[object];
      const float dy = y + disparity * v - static_cast<float>(middle_row);
      const float dx = x + disparity * u - floorf(spacing * static_cast<float>(object + 1));
      const float distance = sqrtf(dy * dy + dx * dx);
      if (points) seen += expf(-2 * distance * distance);
      if (points || distance > radius || disparity < nearest) continue;
      nearest = disparity;
      const float squares = floorf(2.5F * dy / radius) + floorf(2.5F * dx / radius);
      const bool dark = distance < 0.85F * radius && static_cast<int>(squares) % 2 != 0;
      const int hue = (channel + 3 - object % 3) % 3;
      seen = (dark ? 0.1F : 1) * (hue == 0 ? 0.9F : (hue == 1 ? 0.35F : 0.1F));
    }
    return fminf(seen, 1);
  }
};

/// Renders a picture [y, x, RGB]. Views are counted row by row.
void render_view(const Scene& scene, Index view, const View<float>& picture);

/// Adds some views' part of what a lens over all views shows when it is focused at a disparity:
/// the mean of the views, each shifted by it. The picture is [RGB, y, x].
void add_refocused(const Scene& scene, Range views, float disparity, const View<float>& picture);

namespace loops {

/// The mean of 3 x 3 samples of a pixel, in a view shifted by `focus`.
FF_HD inline float scene_pixel(const Scene& scene, Index view, Index pixel, int channel,
                               float focus) {
  const Hogels& hogels = scene.hogels;
  const Index view_row = view / hogels.across;
  const Index row = pixel / hogels.width;
  const float v = static_cast<float>(view_row) - 0.5F * static_cast<float>(hogels.down - 1);
  const float u =
      static_cast<float>(view % hogels.across) - 0.5F * static_cast<float>(hogels.across - 1);
  const float y = static_cast<float>(row) - focus * v;
  const float x = static_cast<float>(pixel % hogels.width) - focus * u;
  float sum = 0;
  for (int down = -1; down <= 1; ++down) {
    for (int across = -1; across <= 1; ++across) {
      sum += scene.light(channel, v, u, y + static_cast<float>(down) / 3,
                         x + static_cast<float>(across) / 3);
    }
  }
  return sum / 9;
}

struct RenderView {
  Scene scene;
  Index view;
  float* picture;
  FF_HD void operator()(Index i) const {
    picture[i] = scene_pixel(scene, view, i / 3, static_cast<int>(i % 3), 0);
  }
};

struct AddRefocused {
  Scene scene;
  Range views;
  float disparity;
  float* picture;
  FF_HD void operator()(Index i) const {
    const Index pixels = Index{scene.hogels.height} * scene.hogels.width;
    float sum = 0;
    for (Index view = views.begin; view < views.end; ++view) {
      sum += scene_pixel(scene, view, i % pixels, static_cast<int>(i / pixels), disparity);
    }
    picture[i] += sum / static_cast<float>(scene.hogels.views());
  }
};

}  // namespace loops
}  // namespace ff::holo
