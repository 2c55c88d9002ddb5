#include "src/tomo/reconstruct.hpp"

#include "kernels/core/device.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/tomo/geometry/geometry_checks.hpp"
#include "src/tomo/slab_solver.hpp"
#include "src/tomo/streaming.hpp"
#include "src/tomo/wide_sample.hpp"

namespace ff::tomo {
namespace {

/// Warns where the settings take for air what an offset scan has under the sample.
void check_air_columns(const Log& log, const Settings& settings, const Geometry& geometry) {
  if (!settings.method.is_offset()) return;
  const Shape& air = settings.scan.corrections.drift;
  const bool axis_left =
      axis_column(geometry, fit_orbit(geometry), geometry.views[0]) < middle_of(geometry.columns);
  if (air.empty() || (axis_left ? air.front() : air.back()) == 0) return;
  log.warn(
      "--drift takes the edge beside the axis for air, where an offset scan has the sample; give "
      "--drift {},{}",
      axis_left ? 0 : air.front(), axis_left ? air.back() : 0);
}

/// The shifts are found once, and a resumed job has them from its checkpoint. A dry run finds none.
std::shared_ptr<const Alignment> settle_shifts(const Run& run,
                                               const std::shared_ptr<const ScanInput>& input,
                                               Settings& settings, Calibration& calibration) {
  struct Kept {
    Alignment alignment;
    CheckpointSection section;
  };
  const AlignPlan plan = plan_alignment(run, input, settings, settings.align, calibration);
  const auto kept = std::make_shared<Kept>();
  Alignment& alignment = kept->alignment;
  kept->section =
      run.checkpoints->keep("alignment", [&alignment](State& state) { alignment.visit(state); });
  const Index views = input->shape()[0];
  if (std::ssize(alignment.shifts) != 2 * views) {
    if (run.dry_run) return nullptr;
    alignment = align(run, plan);
  }
  settings.geometry.shifts = table_source("the alignment", alignment.shifts, {views, 2});
  settings.geometry.direction = alignment.direction;
  settings.geometry.tilt = alignment.tilt;
  return {kept, &alignment};
}

/// Gives the geometry the deformation that it estimates, unless the sample seems rigid.
std::shared_ptr<const FoundDeformation> settle_deformation(const Run& run, const ScanInput& input,
                                                           Settings& settings, bool wide,
                                                           Geometry& geometry) {
  const MatchSettings matching{false, wide, settings.method.is_offset(),
                               settings.compute.precision.value_or(Precision::fast)};
  auto found = find_deformation(run, input, geometry, matching, settings.deform_search);
  if (!run.dry_run && std::ranges::max(found->field.largest) == 0) return found;
  geometry =
      deformed_by(found->field, geometry,
                  settings.method.back_projection() != BackProjection::matched, run.device());
  check_volume(geometry, settings.geometry.source());
  return found;
}

/// Decides whether it is an offset scan. Returns whether the sample is wider than what the views
/// then cover.
bool settle_offset(const Log& log, const Geometry& geometry, CutSides cut, MethodSettings& method) {
  const bool looks_offset = is_offset_scan(geometry, cut);
  if (!method.offset_scan) {
    method.offset_scan = looks_offset && method.parker != true;
    if (*method.offset_scan)
      log.note(
          "offset scan: the sample leaves the detector beside the axis, so opposite views are "
          "blended; --no-offset-scan does not");
  }
  if (!looks_offset && cut.left != cut.right && leaves_beside_axis(geometry, cut)) {
    log.warn(
        "the sample leaves the detector beside the axis, as in an offset scan, but the views are "
        "no full turn; check the "
        "angles, or use --method sirt with a --shape that holds the sample");
  }
  return cut.is_wide(looks_offset);
}

/// Why an iterative method cannot solve that wider volume, if it cannot.
std::string obstacle_to(const Run& run, const Settings& settings, Footprint footprint,
                        const Geometry& solved) {
  if (settings.method.volume_mask) return "--volume-mask";
  if (!settings.deform.fields.empty()) return "--deform";
  if (solved.deformation) return "--estimate-deform";
  if (settings.geometry.vectors && !settings.method.pad) return "--vectors";
  if (settings.method.pad) return "";
  if (!clears_sources(solved)) return "the source's distance";
  ++footprint.volumes;
  return Partition::fits(run, solved, settings.compute.split, footprint) ? "" : "the memory";
}

void settle_pad(const Run& run, Settings& settings, const ScanInput& input,
                const Geometry& geometry, bool wide) {
  MethodSettings& method = settings.method;
  if (method.pad) {
    const std::string obstacle =
        method.direct() || *method.pad == 1 ? "" : obstacle_to(run, settings, {}, geometry);
    if (obstacle.empty()) return;
    throw InputError(
        fmt::format("--pad widens the volume that is solved, and {} describes the one that is "
                    "written.\nDrop --pad, and give a larger --shape.",
                    obstacle));
  }
  if (!wide) return;
  const double pad = run.checkpoints->inferred("pad", [&] {
    constexpr std::string_view finding =
        "the sample reaches beyond the detector, or the air does not read 0";
    const double wanted = method.direct() ? 2 : pad_for_solving(geometry);
    if (wanted == 1) return 1.0;
    Run quiet = run;
    quiet.log = {};
    const std::string obstacle =
        method.direct()
            ? ""
            : obstacle_to(run, settings, footprint_of(quiet, method, settings, input, geometry),
                          widened(geometry, wanted));
    if (obstacle.empty()) {
      run.log.warn("{}, so --pad {:g} is used; grey values keep an offset", finding, wanted);
      return wanted;
    }
    run.log.warn(
        "{}, but {} rules out a wider volume, so the rim will be too bright; give a larger --shape",
        finding, obstacle);
    return 1.0;
  });
  if (pad > 1) method.pad = pad;
}

}  // namespace

void Settings::declare(Options& options) {
  VolumeSettings::declare(options, "searched for");
  declare_calibration(options);
  method.declare(options);
  options.heading("Alignment");
  options.add("align", aligns,
              "First find a shift for each view, as `tomo align` does (default: off)");
  align.declare(options);
  deform_search.declare(options);
}

Plan plan_volume(const Run& run, const Scan& scan, Settings settings, std::optional<Index> trials) {
  const Run::Scope scope(run);
  check_settings(settings);
  MethodSettings& method = settings.method;
  const bool aligns = settings.aligns.value_or(false);
  if (!aligns)
    refuse_idle({{"positive", settings.align.positive.has_value()},
                 {"align-bin", settings.align.bin.has_value()}},
                "alone", "add --align");
  const bool estimates = settings.deform_search.blocks.has_value();
  refuse_idle({{"deform-smoothing", settings.deform_search.smoothing && !estimates},
               {"deform-bin", settings.deform_search.bin && !estimates}},
              "alone", "add --estimate-deform");
  refuse_rivals({{"estimate-deform", estimates}, {"deform", !settings.deform.fields.empty()}},
                "the deformation");
  const auto input = open_input(run, scan, settings, true);
  method.complete(run.log, volume_geometry(settings, *input).used, settings.geometry.source());

  Calibration calibration(run, *input, settings);
  calibration.settle_direction_and_roll();
  if (!aligns && method.projection_mask && !settings.geometry.center &&
      !settings.geometry.vectors) {
    run.log.warn(
        "the centre search also sees the pixels that --projection-mask drops; if they are faulty, "
        "give --center");
  }
  if (!aligns) calibration.settle_center();
  const auto alignment = aligns ? settle_shifts(run, input, settings, calibration) : nullptr;
  const bool wide = settle_offset(run.log, volume_geometry(settings, *input).used,
                                  calibration.cut_sides(), method);
  calibration.name_defects(aligns);

  ScanGeometry geometry = volume_geometry(settings, *input, method.is_offset());
  if (calibrates(run)) hold_path(settings, geometry.used);
  if (trials) geometry.used.volume[0] = 1;
  check_air_columns(run.log, settings, geometry.used);
  settle_geometry(run, scan, settings, method.back_projection(), geometry);
  const auto deformation =
      estimates ? settle_deformation(run, *input, settings, wide, geometry.used) : nullptr;
  settle_pad(run, settings, *input, geometry.used, wide);
  const Geometry solved = widened(geometry.used, method.direct() ? 1 : method.pad.value_or(1));
  if (solved.volume != geometry.used.volume) check_volume(solved, "--pad");

  Footprint footprint = footprint_of(run, method, settings, *input, geometry.used);
  if (trials) {
    footprint.volumes += static_cast<int>(*trials);
    ++footprint.projections;  // each trial works on a copy
    footprint.streams = footprint.may_stage = false;
  }
  const Partition partition =
      Partition::plan(run, solved, trials ? Split::angles : settings.compute.split, footprint);
  return {std::move(settings), input,     std::move(geometry), solved,
          footprint,           partition, alignment,           deformation};
}

Plan plan(const Run& run, const Scan& scan, Settings settings) {
  return plan_volume(run, scan, std::move(settings), std::nullopt);
}

Result reconstruct(const Run& run, const Plan& plan, ArraySink& volume) {
  const Run::Scope scope(run);
  volume.require(plan.shape(), 1);
  const Geometry& geometry = plan.solved;
  CroppingSink written(volume, geometry.volume);
  const MethodSettings& method = plan.settings.method;
  ProjectorSettings kernels = plan.footprint.projector;
  kernels.staging = plan.partition.schedule.staging;
  SlabSolver solver(run, method, plan.input->scan().degrees, kernels, plan.partition.grid);
  const VolumeStream stream{
      run,
      *plan.input,
      geometry,
      plan.partition,
      written,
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
