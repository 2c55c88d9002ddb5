// Makes a rank's planes from the views, one at a time and as often as they are asked for.
#pragma once

#include "src/holo/plan.hpp"
#include "src/holo/synthesis.hpp"

namespace ff::holo {

class PlaneMaker {
 public:
  /// `disparity` is as in SceneDepth, if the plan maps it. The plan and the views must outlive
  /// this.
  PlaneMaker(const Plan& plan, const ViewSamples& views, const View<const float>& disparity,
             Device device);

  /// Writes this rank's plane number `own`.
  void make(Index own, const View<Complex>& field);

 private:
  const Plan& plan_;
  const ViewSamples& views_;
  ViewMaps maps_;
  std::optional<Synthesis> by_hogels_;
  std::optional<OverlapSynthesis> by_overlap_;
};

/// For a plan that streams. It holds two planes, so that one is written while the next is made.
class PlaneStream {
 public:
  /// Collective.
  PlaneStream(const Run& run, const Plan& plan, const View<const float>& disparity);

  /// It lasts while the plane before or after it is asked for.
  View<const Complex> plane(Index own);

 private:
  ViewSamples views_;
  PlaneMaker maker_;
  std::array<Array<Complex>, 2> fields_;
  std::array<Index, 2> held_{-1, -1};
};

}  // namespace ff::holo
