#include "src/tomo/calibrate/calibration.hpp"

#include "src/tomo/calibrate/axis_search.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/orbit.hpp"

namespace ff::tomo {
namespace {

constexpr double poor_match = 0.3;

void report_center(const Log& log, const Center& center) {
  constexpr std::array evidence{"opposite views", "rays that are seen twice",
                                "the mean view's symmetry", "the views' centroids"};
  log.note("centre: column {:.2f}, from {}", center.column,
           evidence.at(static_cast<std::size_t>(center.method)));
  if (center.method == CenterMethod::centroid)
    log.warn("no views are opposite, and that centre holds only if the sample stays in view");
}

}  // namespace

bool calibrates(const Run& run) {
  return !run.checkpoints->holds("job") || run.checkpoints->has_inferred("direction");
}

Calibration::Calibration(const Run& run, const ScanInput& input, VolumeSettings& settings)
    : run_(run),
      input_(input),
      settings_(settings),
      geometry_(volume_geometry(settings, input).used) {
  GeometrySettings& placing = settings.geometry;
  refuse_rivals(
      {{"direction", placing.direction.has_value()}, {"vectors", placing.vectors != nullptr}},
      "the turning direction");
  if (settings.find_direction == false && !placing.vectors)
    placing.direction = placing.direction.value_or(1);
  searches_direction_ = geometry_.beam == Beam::cone && !placing.direction && !placing.vectors;
}

const Survey& Calibration::survey() {
  const GeometrySettings& placing = settings_.geometry;
  if (!survey_)
    survey_ = Survey::of(run_, input_, settings_, geometry_, !placing.center && !placing.vectors);
  return *survey_;
}

int Calibration::found_direction() {
  const Survey& found = survey();
  if (found.direction < 0) {
    run_.log.note(
        "direction: the stage turns against the angles, which are reversed (the other way fits "
        "{:.1f} times worse); "
        "--no-find-direction keeps them",
        found.other_way);
  } else if (found.other_way > 0 && found.other_way < 0.93) {
    run_.log.warn(
        "the stage may turn against the angles; if edges are doubled, try --direction -1");
  } else if (found.other_way > 0) {
    run_.log.note("direction: as the angles say{}",
                  found.other_way < 1.2 ? "; the views fit either way" : "");
  } else if (searches_direction_) {
    run_.log.note("direction: the views do not show it; if edges are doubled, try --direction -1");
  }
  return found.direction;
}

double Calibration::found_roll() {
  const std::optional<double> stated = input_.scan().stated.roll;
  const double roll = survey().shows_roll ? survey().roll : stated.value_or(0);
  if (roll != 0) {
    run_.log.note(
        "roll: the detector is turned by {:g} degrees, as {}; --detector-tilt 0 ignores that", roll,
        survey().shows_roll ? "the views show" : "the file states");
  }
  if (std::abs(survey().roll) > 0.98 * steepest_roll / radians_per_degree)
    run_.log.warn(
        "the roll is at the limit of the search, and may be larger; give it with --detector-tilt");
  if (!survey().shows_roll && roll == 0 && geometry_.rows >= 8)
    run_.log.note(
        "roll: these views cannot show one, so none is assumed; --detector-tilt gives it");
  return roll;
}

void Calibration::settle_direction_and_roll() {
  if (!calibrates(run_)) return;
  GeometrySettings& placing = settings_.geometry;
  const double direction =
      run_.checkpoints->inferred("direction", [&] { return found_direction(); });
  if (placing.vectors) return;
  if (searches_direction_) placing.direction = direction < 0 ? -1 : 1;
  if (!placing.tilt.empty()) return;
  const double roll = run_.checkpoints->inferred("roll", [&] { return found_roll(); });
  if (roll != 0) placing.tilt = {roll};
}

std::optional<double> Calibration::found_center() {
  const Center& center = survey().center;
  const std::optional<double> stated = input_.scan().stated.center;
  const bool found = center.method != CenterMethod::none;
  if (found) report_center(run_.log, center);
  if (stated) run_.log.note("the file states the centre as column {:.2f}", *stated);
  if (found && center.mismatch <= poor_match) return center.column;
  if (stated) {
    run_.log.warn(
        "the views do not show the centre clearly, so the file's is used; --center gives another");
    return stated;
  }
  if (!found) return std::nullopt;
  run_.log.warn(
      "opposite views match poorly, so the centre is doubtful; check the angles, or give --center");
  return center.column;
}

std::optional<double> Calibration::rough_center() {
  if (run_.checkpoints->holds("alignment")) return std::nullopt;
  const Center& center = survey().center;
  return center.method == CenterMethod::none ? input_.scan().stated.center : center.column;
}

void Calibration::settle_center() {
  GeometrySettings& placing = settings_.geometry;
  if (placing.vectors || placing.center) return;
  const double middle = middle_of(input_.shape()[2]);
  const bool moves =
      (placing.shifts && !placing.shifts_are_stated) || !settings_.deform.fields.empty();
  placing.center = run_.checkpoints->inferred("center", [&] {
    if (!moves) {
      if (const std::optional<double> column = found_center()) return *column;
    } else if (const Center& seen = survey().center; seen.method != CenterMethod::none) {
      if (std::abs(seen.column - middle) > 1) {
        run_.log.warn(
            "shifts count from the detector's middle ({:g}), but the shifted views suggest "
            "--center {:.2f}",
            middle, seen.column);
      }
      return middle;
    }
    run_.log.warn(
        "{} do not show the centre, so the detector's middle ({:g}) is used; --center gives "
        "another",
        moves ? "views of a moving sample" : "these views", middle);
    return middle;
  });
}

CutSides Calibration::cut_sides() {
  if (!calibrates(run_)) return {};
  const auto recalled = [&](const std::string& name, auto member) {
    return static_cast<int>(run_.checkpoints->inferred(name, [&] { return survey().cut.*member; }));
  };
  return {recalled("cut on the left", &CutSides::left) != 0,
          recalled("cut on the right", &CutSides::right) != 0,
          recalled("faintly cut on the left", &CutSides::faintly_left) != 0,
          recalled("faintly cut on the right", &CutSides::faintly_right) != 0};
}

void Calibration::name_defects(bool aligning) const {
  if (!survey_) return;
  if (survey_->stripes && !settings_.scan.corrections.rings)
    run_.log.warn(
        "some columns stand out in every view, and will make rings; --rings sort removes them");
  if (survey_->helix_falls)
    run_.log.warn("the views fit a helix that goes the other way far better; try --helix {:g}",
                  -*settings_.geometry.helix);
  constexpr double blurring = 0.5;
  if (survey_->jitter > blurring && !aligning)
    run_.log.warn(
        "the views jump by {:.1f} columns rms, which blurs the volume; --align corrects that",
        survey_->jitter);
}

bool leaves_beside_axis(const Geometry& geometry, CutSides cut) {
  const Orbit orbit = fit_orbit(geometry);
  if (!orbit.fault.empty()) return false;
  double offset = -middle_of(geometry.columns);
  for (const ViewVectors& view : geometry.views)
    offset += axis_column(geometry, orbit, view) / static_cast<double>(geometry.views.size());
  if (std::abs(offset) >= middle_of(geometry.columns)) return false;
  if (offset > 0) cut = {cut.right, cut.left, cut.faintly_right, cut.faintly_left};
  if (std::abs(offset) > 0.1 * static_cast<double>(geometry.columns))
    return cut.left || (cut.faintly_left && !cut.faintly_right);
  return cut.left && !cut.faintly_right;
}

bool is_offset_scan(const Geometry& geometry, CutSides cut) {
  return leaves_beside_axis(geometry, cut) && is_full_turn(fit_orbit(geometry).radians);
}

}  // namespace ff::tomo
