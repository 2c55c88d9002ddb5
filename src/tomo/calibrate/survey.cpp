#include "src/tomo/calibrate/survey.hpp"

#include <cstring>

#include "src/tomo/calibrate/axis_search.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/extents.hpp"
#include "src/tomo/geometry/shifts.hpp"

namespace ff::tomo {
namespace {

PairGeometry pair_geometry(const GeometrySettings& placing, const ScanInput& input,
                           const Geometry& geometry) {
  const auto [height, width] = placing.pixel_size();
  PairGeometry pairing{to_radians(placing.turned(input.scan().degrees))};
  if (geometry.beam == Beam::cone)
    pairing.distance = (*placing.beam.source_distance + *placing.beam.detector_distance) / width;
  pairing.aspect = width / height;
  pairing.center_row = placing.center_row_on(input.shape()[1], input.window());
  pairing.rise =
      placing.helix.value_or(0) * magnification(geometry) / height / (2 * std::numbers::pi);
  return pairing;
}

/// The two opposite views, as a sample of their own; nothing if one of their views is blank.
std::optional<ScanSample> seam_of(const ScanSample& sample, const std::array<Estimate, 2>& sides) {
  const Index pixels = sample.bands * sample.columns;
  ScanSample seam{{0, 1},       sample.first_row, sample.band_rows,
                  sample.bands, sample.columns,   std::vector<float>(2 * pixels)};
  for (const Index side : {0, 1}) {
    for (const auto& [view, weight] : sides.at(side).terms) {
      const std::optional<Index> place = sample.place_of(view);
      if (!place) return std::nullopt;
      for (Index pixel = 0; pixel < pixels; ++pixel)
        seam.values[side * pixels + pixel] +=
            static_cast<float>(weight) * sample.values[*place * pixels + pixel];
    }
  }
  return seam;
}

/// The slopes along a seam's rows, which for opposite views are mirror images too once one's sign
/// is changed. A ramp in the flat only adds a constant to them, and columns that are not lit get
/// none.
ScanSample slopes_of(ScanSample seam, Range lit) {
  const std::vector<float> values = seam.values;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index column = i % seam.columns;
    const float sign = 2 * i < std::ssize(values) ? 1 : -1;
    seam.values[i] =
        column > lit.begin && column + 1 < lit.end ? sign * (values[i + 1] - values[i - 1]) : 0;
  }
  return seam;
}

class Surveyor {
 public:
  Surveyor(const ScanInput& input, const VolumeSettings& settings, const Geometry& geometry,
           bool wants_center)
      : input_(input),
        placing_(settings.geometry),
        geometry_(geometry),
        rigid_(settings.deform.fields.empty()),
        wants_center_(wants_center),
        seen_rows_(input.rows_in_file(rows_touching(geometry, {0, geometry.volume[0]}))) {
    if (placing_.vectors || !rigid_ || placing_.beam.laminography.value_or(0) != 0) return;
    if (!placing_.tilt.empty()) question_.roll = placing_.tilt[0] * radians_per_degree;
    question_.may_reverse = geometry.beam == Beam::cone && !placing_.direction;
    if (!wants_center && question_.roll && !question_.may_reverse) return;
    pairing_ = pair_geometry(placing_, input, geometry);
    constexpr double nearly_half_turn = 186 * radians_per_degree;
    question_.one_pair = geometry.beam == Beam::parallel && pairing_.rise == 0 &&
                         arc_of(pairing_.radians).span < nearly_half_turn;
    if (!question_.one_pair) {
      paired_views_ = views_for_pairs(pairing_, input.shape()[2]);
      return;
    }
    sides_ = opposite_views(pairing_.radians);
    if (!sides_) return;
    for (const Estimate& side : *sides_) {
      for (const auto& term : side.terms) paired_views_.push_back(term.first);
    }
  }

  /// A cone's pairs need the source's plane, which --rows may leave out. Collective.
  [[nodiscard]] ScanSample read(const Run& run) const {
    std::vector<Index> views = views_for_defects(order());
    views.insert(views.end(), paired_views_.begin(), paired_views_.end());
    const bool all_rows = geometry_.beam == Beam::cone && !paired_views_.empty();
    return ScanSample::read(run, input_.scan(), input_.correction(), views,
                            all_rows ? Range{0, input_.shape()[1]} : input_.window().rows);
  }

  [[nodiscard]] Survey examine(const ScanSample& sample, Device device) const {
    Survey survey{{middle_of(sample.columns), CenterMethod::none}};
    const ScanSample spread = sample.only(views_for_defects(order()));
    survey.cut = cut_sides(spread, seen_rows_);
    if (!placing_.shifts && !placing_.vectors && rigid_) survey.jitter = jitter_of(spread, order());
    const std::optional<AxisFit> fit = fit_pairs(sample, pairing_);
    if (pairing_.rise != 0) {
      PairGeometry falling = pairing_;
      falling.rise = -falling.rise;
      const std::optional<AxisFit> other = fit_pairs(sample, falling);
      survey.helix_falls = other && other->mismatch < 0.5 * (fit ? fit->mismatch : 1);
    }
    if (fit) {
      // Jitter spoils a single pair, but averages out over many.
      survey.shows_roll = fit->shows_roll && (!question_.one_pair || survey.jitter <= 0.3);
      if (survey.shows_roll && fit->has_roll)
        survey.roll = std::round(1000 * fit->axis.roll / radians_per_degree) / 1000;
      survey.direction = fit->direction;
      survey.other_way = question_.may_reverse ? fit->other_way : 0;
    }
    // One level pair is better served by find_center, which copes with stuck columns.
    const bool level = survey.roll == 0 && question_.roll.value_or(0) == 0 && !placing_.shifts;
    if (fit && !(question_.one_pair && level)) {
      survey.center = {std::round(100 * fit->axis.center) / 100, CenterMethod::ray_pairs,
                       fit->mismatch};
    } else if (wants_center_ && rigid_ && !placing_.shifts && !placing_.helix) {
      survey.center = find_center(input_.scan(), input_.correction(), seen_rows_,
                                  placing_.beam.level(), device);
      survey.center.column -= slant_at_seen_rows();
    }
    if (sides_ && wants_center_ && !placing_.shifts)
      mend_half_turn(sample, lit_columns(spread), survey);
    const bool found = survey.center.method != CenterMethod::none;
    survey.stripes = has_stripes(
        spread, found ? survey.center.column : placing_.center.value_or(survey.center.column));
    return survey;
  }

 private:
  /// The views' angles, or without any their numbers.
  [[nodiscard]] std::vector<double> order() const {
    if (!placing_.vectors) return input_.scan().degrees;
    return even_angles(input_.shape()[0], 0, 1, false);
  }

  [[nodiscard]] std::optional<AxisFit> fit_pairs(const ScanSample& sample,
                                                 const PairGeometry& pairing) const {
    if (paired_views_.empty()) return std::nullopt;
    std::optional<ScanSample> steady;
    if (placing_.shifts) {
      steady = sample;
      steady->undo_shifts(read_shifts(*placing_.shifts, input_.shape()[0]));
    }
    const ScanSample& views = steady ? *steady : sample;
    if (!sides_) return fit_axis(views.smoothed(1), pairing, question_);
    const std::optional<ScanSample> seam = seam_of(views, *sides_);
    return seam ? fit_seam(*seam, question_) : std::nullopt;
  }

  [[nodiscard]] double seam_blur() const {
    return blur_for(std::max(sides_->front().reach, sides_->back().reach), input_.shape()[2]);
  }

  [[nodiscard]] std::optional<AxisFit> fit_seam(const ScanSample& seam,
                                                const AxisQuestion& question) const {
    PairGeometry opposite = pairing_;
    opposite.radians = {0, std::numbers::pi};
    return fit_axis(seam.smoothed(seam_blur()), opposite, question);
  }

  /// A ramp in the flat or a slit's shadow pulls a half turn's centre, but not that of the views'
  /// slopes. Those are noisier, so they count only where they match well and clearly disagree.
  void mend_half_turn(const ScanSample& sample, Range lit, Survey& survey) const {
    const bool clear_edges = !survey.cut.faintly_left && !survey.cut.faintly_right;
    const std::optional<ScanSample> seam = clear_edges ? std::nullopt : seam_of(sample, *sides_);
    if (!seam) return;
    const bool only_wide = survey.cut.left && survey.cut.right && lit.size() == sample.columns;
    const double tolerance = std::max(0.25, seam_blur() / 8) * (only_wide ? 2 : 1);
    const std::optional<AxisFit> fit = fit_seam(
        slopes_of(*seam, lit),
        {.roll = question_.roll.value_or(survey.roll * radians_per_degree), .one_pair = true});
    if (fit && fit->mismatch < 0.2 && std::abs(fit->axis.center - survey.center.column) > tolerance)
      survey.center = {std::round(100 * fit->axis.center) / 100, CenterMethod::opposite_views,
                       fit->mismatch};
  }

  /// How far a given roll moves the axis between the centre row and the middle of those rows.
  [[nodiscard]] double slant_at_seen_rows() const {
    if (placing_.tilt.empty()) return 0;
    const double rows = static_cast<double>(seen_rows_.begin) + middle_of(seen_rows_.size()) -
                        placing_.center_row_on(input_.shape()[1], input_.window());
    const double aspect = placing_.pixel_size().width / placing_.pixel_size().height;
    return std::round(100 * rows / aspect * std::tan(placing_.tilt[0] * radians_per_degree)) / 100;
  }

  const ScanInput& input_;
  const GeometrySettings& placing_;
  const Geometry& geometry_;
  bool rigid_;
  bool wants_center_;
  Range seen_rows_;  ///< of the file, that the volume needs
  AxisQuestion question_;
  PairGeometry pairing_;
  std::optional<std::array<Estimate, 2>> sides_;  ///< where there is only one pair
  std::vector<Index> paired_views_;
};

}  // namespace

Survey Survey::of(const Run& run, const ScanInput& input, const VolumeSettings& settings,
                  const Geometry& geometry, bool wants_center) {
  const Surveyor surveyor(input, settings, geometry, wants_center);
  const ScanSample sample = surveyor.read(run);
  // Rank 0 decides for all, as other processors might round otherwise.
  static_assert(std::is_trivially_copyable_v<Survey>);
  Survey survey{};
  std::string bytes;
  if (run.ranks.rank() == 0) {
    survey = surveyor.examine(sample, run.device());
    bytes.assign(reinterpret_cast<const char*>(&survey), sizeof survey);
  }
  std::memcpy(&survey, run.ranks.allgather_text(bytes)[0].data(), sizeof survey);
  return survey;
}

}  // namespace ff::tomo
