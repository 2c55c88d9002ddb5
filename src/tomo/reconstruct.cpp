#include "src/tomo/reconstruct.hpp"

#include "kernels/core/device.hpp"
#include "src/tomo/slab_solver.hpp"
#include "src/tomo/streaming.hpp"

namespace ff::tomo {
namespace {

double search_center(const Run& run, const Settings& settings, const ScanInput& input,
                     const Geometry& geometry) {
  const bool moves = settings.geometry.shifts || !settings.deform.fields.empty();
  const Center center =
      moves ? Center{middle_of(input.shape()[2]), CenterMethod::none}
            : input.find_center(run, rows_touching(geometry, {0, geometry.volume[0]}),
                                settings.geometry.beam.level());
  if (center.method == CenterMethod::none) {
    run.log.warn(
        "{} do not show the centre, so the detector's middle ({:g}) is used; --center gives "
        "another",
        moves ? "views of a moving sample" : "these views", center.column);
  } else if (settings.method.projection_mask) {
    run.log.warn(
        "the centre search also sees the pixels that --projection-mask drops; if they are "
        "faulty, give --center");
  }
  return center.column;
}

}  // namespace

void Settings::declare(Options& options) {
  VolumeSettings::declare(options, "searched for");
  method.declare(options);
}

void check_air_columns(const Log& log, const Settings& settings, const Geometry& geometry) {
  if (!settings.method.offset_scan) return;
  const Shape& air = settings.scan.corrections.drift;
  const bool axis_left =
      axis_column(geometry, fit_orbit(geometry), geometry.views[0]) < middle_of(geometry.columns);
  if (air.empty() || (axis_left ? air.front() : air.back()) == 0) return;
  log.warn(
      "--drift takes the edge beside the axis for air, where an offset scan has the sample; give "
      "--drift {},{}",
      axis_left ? 0 : air.front(), axis_left ? air.back() : 0);
}

Plan plan(const Run& run, const Scan& scan, Settings settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  GeometrySettings& placing = settings.geometry;
  MethodSettings& method = settings.method;
  placing.adopt(scan, run.log);
  placing.check(settings.scan.angles, run.log);
  const auto input = std::make_shared<const ScanInput>(run, scan, settings.scan, !placing.vectors);
  ScanGeometry geometry = volume_geometry(settings, *input, method.offset_scan);
  method.complete(run.log, geometry.used, placing.source());
  // The centre decides the size of an offset scan's volume, so even a dry run needs it there.
  const bool needs_center =
      !run.dry_run || method.offset_scan || run.checkpoints->has_inferred("center");
  if (!placing.vectors && !placing.center && needs_center) {
    placing.center = run.checkpoints->inferred(
        "center", [&] { return search_center(run, settings, *input, geometry.used); });
    geometry = volume_geometry(settings, *input, method.offset_scan);
  }
  check_air_columns(run.log, settings, geometry.used);
  settle_geometry(run, scan, settings, method.back_projection(), geometry);
  const Footprint footprint = footprint_of(run, method, settings, *input, geometry.used);
  const Partition partition =
      Partition::plan(run, geometry.used, settings.compute.split, footprint);
  return {std::move(settings), input, std::move(geometry), footprint, partition};
}

Result reconstruct(const Run& run, const Plan& plan, ArraySink& volume) {
  const Run::Scope scope(run);
  volume.require(plan.shape(), 1);
  const Geometry& geometry = plan.geometry.used;
  const MethodSettings& method = plan.settings.method;
  SlabSolver solver(run, method, plan.footprint.projector, plan.partition.grid);
  const VolumeStream stream{
      run,
      *plan.input,
      geometry,
      plan.partition,
      volume,
      [&](Range slices, const View<float>& values) { solver.finish(geometry, slices, values); }};
  History history;
  if (method.direct()) {
    const Fbp fbp = method.fbp(geometry);
    stream.back_project(method.name, fbp.filtered_geometry(), plan.footprint.projector,
                        std::bind_front(&Fbp::filtered, &fbp));
  } else {
    history = stream.solve(std::bind_front(&SlabSolver::iterate, &solver, std::cref(geometry)));
  }
  synchronize(run.device());
  return {history, solver.settings()};
}

}  // namespace ff::tomo
