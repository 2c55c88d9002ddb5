// The automatic decisions about a scan's geometry: what a survey finds becomes the settings'
// values.
#pragma once

#include "src/tomo/calibrate/survey.hpp"

namespace ff::tomo {

/// Whether this run decides more than the centre. A job whose checkpoint is from version 0.1.0 goes
/// on with the geometry that it began with.
bool calibrates(const Run& run);

/// Surveys a scan at most once, and not at all where a checkpoint holds the answers. All calls are
/// collective.
class Calibration {
 public:
  /// All three must outlive this.
  Calibration(const Run& run, const ScanInput& input, VolumeSettings& settings);

  /// Fills in the direction and the roll, unless they are given.
  void settle_direction_and_roll();

  /// Whether it is a cone whose direction the user has left open.
  [[nodiscard]] bool searches_direction() const { return searches_direction_; }

  /// Fills in the centre, unless it is given. Shifts that the user gives count from the middle.
  void settle_center();

  /// The centre that the views show, or else that the file states, after saying which.
  [[nodiscard]] std::optional<double> found_center();

  /// The centre that the views suggest, however doubtful.
  [[nodiscard]] std::optional<double> rough_center();

  [[nodiscard]] CutSides cut_sides();

  /// False where a checkpoint has made the survey needless.
  [[nodiscard]] bool found_stripes() const { return survey_ && survey_->stripes; }

  /// Warns of stripes and jitter, which are not corrected unless that is asked for.
  void name_defects(bool aligning) const;

 private:
  const Survey& survey();
  [[nodiscard]] int found_direction();
  [[nodiscard]] double found_roll();

  const Run& run_;
  const ScanInput& input_;
  VolumeSettings& settings_;
  Geometry geometry_;  ///< of the settings as they were given
  std::optional<Survey> survey_;
  bool searches_direction_ = false;
};

/// Whether the sample leaves the detector on the side that is nearer to the axis, for that reason.
bool leaves_beside_axis(const Geometry& geometry, CutSides cut);

/// Whether a scan is a full turn that sees one side of the sample only in the opposite views.
bool is_offset_scan(const Geometry& geometry, CutSides cut);

}  // namespace ff::tomo
