// The scene's disparities on the hologram's pixels, in those pixels along x per view step.
#pragma once

#include "kernels/holo/view_disparities.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/run.hpp"
#include "src/holo/views/view_samples.hpp"

namespace ff::holo {

/// Where the disparities come from.
struct DepthSource {
  Source file;                  ///< as for DisparityFile; without one, they are found in the views
  std::optional<Bounds> range;  ///< as the survey found it
  double ray_plane = 0;
};

struct ViewMaps {
  Array<std::int16_t> values;
  ViewDisparities disparities;
};

class SceneDepth {
 public:
  /// The views and the optics must outlive this.
  SceneDepth(const ChosenViews& views, const Optics& optics, DepthSource source);

  /// Reads the middle view's map [y, x], or has rank 0 find it. Collective.
  [[nodiscard]] Array<float> middle(const Run& run) const;

  [[nodiscard]] ViewMaps of_each_view(const View<const float>& middle_map) const;

  /// Beside the middle map, with or without those of all views.
  [[nodiscard]] Index bytes(bool each_view) const;

 private:
  /// For the map of a view that is (v, u) steps from the middle of the chosen ones.
  void fit(const Picture& map, float v, float u, const View<float>& fitted) const;

  const ChosenViews& views_;
  const Optics& optics_;
  DepthSource source_;
  float v_ = 0;  ///< of the view that `middle` belongs to
  float u_ = 0;
};

}  // namespace ff::holo
