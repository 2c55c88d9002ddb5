// What a stored hologram displays: intensities [shot, channel, y, x].
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/core/arrays/array_source.hpp"
#include "src/core/run.hpp"
#include "src/holo/display.hpp"
#include "src/holo/modulator/decoder.hpp"
#include "src/holo/share.hpp"

namespace ff::holo {

/// It has a field, or a modulator's levels, or both. They are [frame, channel, y, x].
struct Hologram {
  Optics optics;
  Source field{};
  bool phase_only = false;  ///< the field is meant for a modulator that shows its phase alone
  Source levels{};
  std::optional<Decoding> decoding{};  ///< of the levels
  std::vector<double> depths{};        ///< of planes that span its scene, where they are known
  Shape border{0, 0};                  ///< pixels at each edge that are no part of the picture

  [[nodiscard]] const ArraySource& stored() const { return field ? *field : *levels; }
};

struct ViewSettings {
  Texts depths;
  std::vector<double> disparities;
  std::vector<double> pupil;
  std::optional<double> pupil_radius;
  std::optional<bool> modulator;
  std::optional<bool> phase_only;
  std::optional<double> aperture;  ///< the caller declares it
  std::optional<Index> bin;

  void declare(Options& options);
};

struct ViewPlan {
  ViewSettings settings;  ///< with the defaults filled in
  Hologram hologram;      ///< with a decoding only if the levels are shown
  Viewing viewing;
  Share share;

  [[nodiscard]] Shape shape() const { return viewing.shape(hologram.optics); }
};

/// Collective.
ViewPlan plan_view(const Run& run, Hologram hologram, ViewSettings settings);

/// Rank 0 adds the intensities, which all ranks get back too. Collective.
Array<float> view(const Run& run, const ViewPlan& plan, ArraySink& intensities);

}  // namespace ff::holo
