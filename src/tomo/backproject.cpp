#include "src/tomo/backproject.hpp"

#include "kernels/core/device.hpp"
#include "src/tomo/calibrate/calibration.hpp"
#include "src/tomo/streaming.hpp"

namespace ff::tomo {

void BackprojectSettings::declare(Options& options) {
  VolumeSettings::declare(options, "the middle");
  options.heading("Method");
  options.add("matched", matched,
              "Use the exact transpose of `project`, by default in full precision");
  sum.declare(options);
}

BackprojectPlan plan_backprojection(const Run& run, const Scan& scan,
                                    BackprojectSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  // It searches for none, but a checkpoint without a direction would pass for one of 0.1.0.
  if (calibrates(run)) run.checkpoints->inferred("direction", [] { return 1.0; });
  const auto input = open_input(run, scan, settings, false);
  const ProjectorSettings kernels = settings.compute.projector(
      run, settings.matched ? BackProjection::matched : BackProjection::voxel_driven,
      settings.matched);
  Source& earlier = settings.sum.earlier;
  if (earlier) earlier = as_volume(earlier);
  if (earlier && settings.shape.empty()) settings.shape = earlier->shape();
  ScanGeometry geometry = volume_geometry(settings, *input);
  settle_geometry(run, scan, settings, kernels.back, geometry);
  if (earlier) shaped(earlier, geometry.used.volume, "the volume is");
  const Partition partition =
      Partition::plan(run, geometry.used, settings.compute.split,
                      {Task::backproject, kernels, earlier ? 2 : 1, 1, input.get()});
  return {std::move(settings), input, std::move(geometry), kernels, partition};
}

void backproject(const Run& run, const BackprojectPlan& plan, ArraySink& volume) {
  const Run::Scope scope(run);
  volume.require(plan.shape(), 1);
  const Geometry& geometry = plan.geometry.used;
  const auto add_earlier = [&](Range slices, const View<float>& values) {
    plan.settings.sum.apply(run, volume_box(geometry, {{}, {}, slices}), plan.partition.grid.column,
                            values);
  };
  const auto unfiltered = [](const Share&, Array<float> projections) { return projections; };
  VolumeStream{run, *plan.input, geometry, plan.partition, volume, add_earlier}.back_project(
      "back-projecting", geometry, plan.kernels, unfiltered);
  synchronize(run.device());
}

}  // namespace ff::tomo
