// A shift for each view of a scan that jitters or drifts, by projection matching from coarse pixels
// to fine.
#pragma once

#include "src/solve/iteration.hpp"
#include "src/tomo/align/matcher.hpp"
#include "src/tomo/calibrate/calibration.hpp"

namespace ff::tomo {

struct AlignOptions {
  std::optional<bool> positive;
  std::optional<Index> bin;

  void declare(Options& options);
};

struct AlignPlan {
  std::shared_ptr<const ScanInput> input;
  Geometry geometry;  ///< about the best centre that is known, with no shifts
  MatchSettings matching;
  Index finest_bin;
  std::optional<ViewShifts> start;  ///< in the file's pixels, from that centre
  bool finds_center;
  double center_offset;     ///< of that centre from the column that the shifts are to count from
  VolumeSettings settings;  ///< with the direction and the roll that the unaligned views show
  bool searches_direction;
  bool has_stripes;
};

/// The shifts count from the settings' centre, or if they give none from the detector's middle. Any
/// shifts that they give are the start. Throws InputError where the scan is not circular.
/// Collective.
AlignPlan plan_alignment(const Run& run, std::shared_ptr<const ScanInput> input,
                         VolumeSettings settings, const AlignOptions& options,
                         Calibration& calibration);

struct Alignment {
  ViewShifts shifts;  ///< in the file's pixels
  History history;    ///< its residuals are the rms steps of the shifts, in the file's pixels
  // The shifts go with these, which the aligned views may have corrected.
  std::optional<int> direction;
  std::vector<double> tilt;

  void visit(State& state);
};

/// Every rank gets the result. Collective.
Alignment align(const Run& run, const AlignPlan& plan);

/// For aligning alone: a scan and the settings of `recon` that describe it.
struct AlignSettings : VolumeSettings {
  AlignOptions align;

  void declare(Options& options);
};

/// Also stores the direction and the roll in the settings.
AlignPlan plan_alignment(const Run& run, const Scan& scan, AlignSettings& settings);

}  // namespace ff::tomo
