#include "src/tomo/project.hpp"

#include <cmath>

#include "kernels/core/device.hpp"

namespace ff::tomo {

std::vector<double> degrees_to_project(const Log& log, const ProjectSettings& settings) {
  settings.geometry.check(settings.angles, log);
  const bool listed = settings.geometry.vectors || settings.angles.list;
  if (listed == settings.views.has_value()) {
    throw InputError(
        "the views must be given in exactly one way.\nUse --views N, --angles FILE or --vectors "
        "FILE.");
  }
  if (settings.geometry.vectors) return {};
  std::vector<double> degrees = settings.angles.degrees(settings.views.value_or(0),
                                                        settings.geometry.beam.level() ? 180 : 360);
  AngleSettings::check_unit(degrees, log);
  return degrees;
}

void ProjectSettings::declare(Options& options) {
  declare_frames(options, detector, views, "as in --angles or --vectors");
  angles.declare(options);
  geometry.declare(options, "the middle");
  options.heading("Method");
  options.add("matched", matched,
              "As the partner of `backproject --matched`: by default in full precision");
  sum.declare(options);
  options.add("axes", axes, "The order of the axes of --add-to (default: view,row,column)")
      .shown_as("A,B,C");
  compute.declare(options);
}

ProjectPlan plan_projection(const Run& run, const Source& volume, ProjectSettings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  const Source object = as_volume(volume);
  const std::vector<double> degrees = degrees_to_project(run.log, settings);
  Source& earlier = settings.sum.earlier;
  if (earlier) {
    earlier = as_projections(earlier, settings.axes);
    if (settings.detector.empty()) settings.detector = {earlier->shape()[1], earlier->shape()[2]};
  } else {
    refuse_idle({{"axes", !settings.axes.empty()}},
                "on /projections, which is always [view, row, column]", "give --add-to");
  }
  ScanGeometry scan = settings.geometry.around(object->shape(), degrees, settings.detector);
  Geometry& geometry = scan.used;
  run.log.note("{}: {} voxels; {} views of {} x {} pixels", object->name(),
               describe_shape(geometry.volume), geometry.views.size(), geometry.rows,
               geometry.columns);
  geometry.deformation = settings.deform.load(run, geometry, false);
  if (earlier) shaped(earlier, geometry.projections(), "the projections are");
  const ProjectorSettings kernels =
      settings.compute.projector(run, BackProjection::voxel_driven, settings.matched);
  const Partition partition = Partition::plan(run, geometry, settings.compute.split,
                                              {Task::project, kernels, 1, earlier ? 2 : 1});
  if (run.dry_run) {
    const Box own = volume_box(geometry, partition.schedule.shares(geometry, {})[run.ranks.rank()]);
    run.host->chunks += ReadPlan::bytes({blocks_of(object, own)}, run.ranks);
  }
  return {std::move(settings), object, degrees, std::move(scan), kernels, partition};
}

void project(const Run& run, const ProjectPlan& plan, ArraySink& projections) {
  const Run::Scope scope(run);
  projections.require(plan.shape(), 1);
  const Geometry& geometry = plan.geometry.used;
  const auto& [grid, schedule] = plan.partition;
  const auto share_in = [&](Range pass) {
    return plan.partition.schedule.shares(geometry, pass)[run.ranks.rank()];
  };
  const Communicator& same_views = grid.column;
  const Array<float> volume =
      load_finite(run, plan.volume, volume_box(geometry, share_in({})), same_views, run.device());
  const std::vector<Range> passes = schedule.passes(geometry);
  const auto views = static_cast<double>(geometry.views.size());
  const Progress progress(run.log, "projecting");
  Array<float> being_written;
  const auto writing = projections.guard();
  for (const Range pass : passes) {
    if (projections.finished(pass)) continue;
    const Share share = share_in(pass);
    Projector projector(geometry, share, grid, plan.kernels);
    projector.watch(
        [&](double done) { progress.update(std::lerp(pass.begin, pass.end, done) / views); });
    Array<float> made = projector.range().make_vector();
    projector.forward(volume, made);
    projections.catch_up();
    Box own = projection_box(geometry, share);
    // Slabs whose projections were added up all hold the sum, and each writes some of its views.
    if (share.partial) own[0] = share_of(share.views, same_views.size(), same_views.rank());
    const View<float> values = made.part(own[0].shifted(-share.views.begin));
    plan.settings.sum.apply(run, own, grid.all, values);
    projections.wait();
    being_written = std::move(made);
    projections.add(own, values);
    if (pass != passes.back()) run.checkpoints->poll();
  }
  projections.wait();
  synchronize(run.device());
}

}  // namespace ff::tomo
