// Which views a hologram is made from, and its optics.
#pragma once

#include "src/core/options.hpp"
#include "src/core/run.hpp"
#include "src/holo/view_samples.hpp"

namespace ff::holo {

struct ViewsAndOptics {
  ChosenViews views;
  Optics optics;
};

/// Lengths are texts with their units, such as "8um".
struct OpticsSettings {
  Mode mode = Mode::physical;
  ViewChoice choice;
  bool linear = false;  ///< this and the next are as in Tone
  bool composite = true;
  double ray_plane = 0;  ///< the disparity, in pixels per view step, that is moved to z = 0
  Texts pitch;
  Texts distance;
  Texts wavelengths;
  std::optional<bool> random_phase;

  void declare(Options& options);

  /// Fills in what was left out, and says what the optics imply.
  ViewsAndOptics complete(const Log& log, LightField light_field, bool phase_only);
};

Choices<Mode> mode_names();

/// If a length option is not given, sets it to these lengths, with all their digits.
void default_lengths(Texts& texts, const std::vector<double>& metres);

/// Says what the optics are and imply.
void report_optics(const Log& log, const Optics& optics);

}  // namespace ff::holo
