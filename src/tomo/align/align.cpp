#include "src/tomo/align/align.hpp"

#include "src/core/arrays/in_memory.hpp"
#include "src/tomo/align/rounds.hpp"
#include "src/tomo/geometry/shifts.hpp"

namespace ff::tomo {
namespace {

/// Jitter hides a reversed stage and a roll, which the aligned views show. Returns the plan for a
/// second run, where they show either.
std::optional<AlignPlan> recalibrated(const Run& run, AlignPlan plan, const ViewShifts& shifts) {
  VolumeSettings settings = plan.settings;
  GeometrySettings& placing = settings.geometry;
  placing.center = placing.center.value_or(middle_of(plan.input->shape()[2])) + plan.center_offset;
  const std::optional<int> direction =
      plan.searches_direction ? std::exchange(placing.direction, std::nullopt) : placing.direction;
  if (placing.direction && !placing.tilt.empty()) return std::nullopt;
  placing.shifts = table_source("the alignment", shifts, {std::ssize(shifts) / 2, 2});
  const Survey survey = Survey::of(run, *plan.input, settings, plan.geometry, false);
  const bool reverses = survey.direction < 0 && direction != -1;
  if (!reverses && survey.roll == 0) return std::nullopt;
  placing.direction = reverses ? -1 : direction;
  if (reverses)
    run.log.note(
        "direction: the aligned views show that the stage turns against the angles, which are "
        "reversed");
  if (survey.roll != 0) {
    placing.tilt = {survey.roll};
    run.log.note("roll: the aligned views show that the detector is turned by {:g} degrees",
                 survey.roll);
  }
  placing.shifts = nullptr;
  plan.geometry = volume_geometry(settings, *plan.input).used;
  plan.settings.geometry.direction = placing.direction;
  plan.settings.geometry.tilt = placing.tilt;
  return plan;
}

void refuse_unalignable(const VolumeSettings& settings, const Geometry& geometry) {
  const std::string fault =
      settings.geometry.helix.value_or(0) != 0 ? "the scan is helical" : fit_orbit(geometry).fault;
  if (!fault.empty())
    throw InputError(fmt::format(
        "{}: {}, and only circular scans can be aligned.\nGive the shifts with --shifts.",
        settings.geometry.source(), fault));
  if (geometry.views.size() < 8 || geometry.columns < 8)
    throw InputError(
        fmt::format("the scan has {} views of {} columns, and aligning needs 8 of each.\nCheck "
                    "--axes and --bin.",
                    geometry.views.size(), geometry.columns));
}

}  // namespace

void AlignOptions::declare(Options& options) {
  options.heading("Alignment");
  options.add("positive", positive,
              "Take the sample to be nowhere negative; phase data may be (default: on, but for "
              "laminography)");
  options
      .add("align-bin", bin,
           "Stop at pixels this many times as large, a power of two (default: the finest that fit "
           "in memory)")
      .within(1, longest_side);
}

void Alignment::visit(State& state) {
  int sign = direction.value_or(0);
  state.list("shifts", shifts);
  state.value("direction", sign);
  state.list("tilt", tilt);
  history.visit(state);
  if (sign != 0) direction = sign;
}

void AlignSettings::declare(Options& options) {
  VolumeSettings::declare(options, "the shifts hold it, from the middle");
  declare_calibration(options);
  align.declare(options);
}

AlignPlan plan_alignment(const Run& run, std::shared_ptr<const ScanInput> input,
                         VolumeSettings settings, const AlignOptions& options,
                         Calibration& calibration) {
  GeometrySettings& placing = settings.geometry;
  if (placing.vectors || !settings.deform.fields.empty())
    throw InputError(
        "aligning needs a rigid sample and the views' angles.\nDrop --vectors and --deform.");
  const VolumeSettings described = settings;
  const double origin = placing.center.value_or(middle_of(input->shape()[2]));
  const bool finds_center = !placing.center;
  const Source given = std::exchange(placing.shifts, nullptr);
  if (finds_center) placing.center = calibration.rough_center().value_or(origin);
  const Geometry geometry = volume_geometry(settings, *input).used;
  refuse_unalignable(settings, geometry);
  const CutSides cut = calibration.cut_sides();
  const bool offset_scan = is_offset_scan(geometry, cut);
  AlignPlan plan{
      std::move(input),
      geometry,
      {options.positive.value_or(placing.beam.laminography.value_or(0) == 0),
       cut.is_wide(offset_scan), offset_scan, settings.compute.precision.value_or(Precision::fast)},
      options.bin.value_or(1),
      {},
      finds_center,
      *placing.center - origin,
      described,
      calibration.searches_direction(),
      calibration.found_stripes()};
  if (given) plan.start = read_shifts(*given, std::ssize(geometry.views));
  const Index coarsest = bin_leaving(geometry, 8);
  check_bin("--align-bin", plan.finest_bin, geometry);
  const Index room = with_margin(memory_per_rank(run));
  while (!options.bin && plan.finest_bin < coarsest &&
         rank_plan(run, plan, run.ranks_to_plan(), 0).bytes > room)
    plan.finest_bin *= 2;
  if (!options.bin && plan.finest_bin > 1)
    run.log.warn("the views are aligned in bins of {} pixels, as finer ones do not fit in memory",
                 plan.finest_bin);
  check_memory(
      run, for_each_rank([&](int ranks, int rank) { return rank_plan(run, plan, ranks, rank); }));
  return plan;
}

AlignPlan plan_alignment(const Run& run, const Scan& scan, AlignSettings& settings) {
  const Run::Scope scope(run);
  check_settings(settings);
  const auto input = open_input(run, scan, settings, true);
  Calibration calibration(run, *input, settings);
  calibration.settle_direction_and_roll();
  AlignPlan plan = plan_alignment(run, input, settings, settings.align, calibration);
  calibration.name_defects(true);
  return plan;
}

Alignment align(const Run& run, const AlignPlan& plan) {
  const Run::Scope scope(run);
  Alignment alignment = match_views(run, plan);
  const std::optional<AlignPlan> again = recalibrated(run, plan, alignment.shifts);
  if (again) alignment = match_views(run, *again);
  const AlignPlan& last = again ? *again : plan;
  alignment.direction = last.settings.geometry.direction;
  alignment.tilt = last.settings.geometry.tilt;
  ViewShifts jitter = alignment.shifts;
  remove_translation(last.geometry, false, jitter);
  for (std::size_t i = 1; i < jitter.size(); i += 2) alignment.shifts[i] += plan.center_offset;
  const std::vector<double>& steps = alignment.history.residuals;
  run.log.note("aligned in {} round(s): the views had moved by {:.2f} rows and {:.2f} columns rms",
               steps.size(), rms_of(scaled_shifts(jitter, 1, 0)),
               rms_of(scaled_shifts(jitter, 0, 1)));
  if (steps.back() > 0.1 * static_cast<double>(plan.finest_bin * plan.input->window().bin_columns))
    run.log.warn(
        "the shifts still changed by {:.2f} pixels in the last round, so they are doubtful; check "
        "the angles and --input",
        steps.back());
  return alignment;
}

}  // namespace ff::tomo
