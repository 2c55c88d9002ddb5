// The options that say what a hologram is made from, and its optics.
#pragma once

#include "jobs/job.hpp"
#include "src/holo/formats/openholo_config.hpp"
#include "src/holo/view_samples.hpp"

namespace ff::jobs {

struct HoloInput {
  holo::ChosenViews views;
  holo::Optics optics;
  std::optional<holo::OpenholoConfig> config;
};

struct HoloInputSettings {
  std::string data;
  std::string config;
  holo::Mode mode = holo::Mode::physical;
  std::string pattern;
  std::optional<holo::Layout> layout;
  Shape grid;
  holo::ViewChoice choice;
  bool linear = false;
  bool composite = true;
  double ray_plane = 0;
  Texts pitch;
  Texts distance;
  Texts wavelengths;
  std::optional<bool> random_phase;

  void declare(Options& options);

  /// Reads the XML and the views' headers, fills in what was left out, and says what it found.
  HoloInput open(const Console& console, bool phase_only);

 private:
  [[nodiscard]] holo::Optics complete_optics(const std::optional<holo::OpenholoConfig>& xml,
                                             int colours);
};

std::string describe(const holo::LightField& light_field);

/// Says what the optics are and imply.
void report_optics(const Console& console, const holo::Optics& optics);

}  // namespace ff::jobs
