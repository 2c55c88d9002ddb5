// What a stored hologram displays: intensities [shot, channel, y, x], with a pixel for each hogel.
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/holo/display.hpp"
#include "src/holo/optics_settings.hpp"
#include "src/holo/share.hpp"

namespace ff::holo {

struct Hologram {
  Optics optics;
  Source field;     ///< [frame, channel, y, x]
  bool phase_only;  ///< it is meant for a modulator that shows its phase alone
};

struct ViewSettings {
  Texts depths;
  std::vector<double> disparities;
  std::vector<double> pupil;
  std::optional<double> pupil_radius;
  std::optional<bool> phase_only;

  void declare(Options& options);
};

struct ViewPlan {
  ViewSettings settings;  ///< with the defaults filled in
  Hologram hologram;
  std::vector<Shot> shots;
  Share share;

  [[nodiscard]] Shape shape() const;
};

/// Collective.
ViewPlan plan_view(const Run& run, const Hologram& hologram, ViewSettings settings);

/// Rank 0 adds the intensities, which all ranks get back too. Collective.
Array<float> view(const Run& run, const ViewPlan& plan, ArraySink& intensities);

}  // namespace ff::holo
