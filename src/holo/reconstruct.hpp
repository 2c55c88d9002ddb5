// Holography: from the views of a light field to complex fields [frame, channel, y, x].
//
//   const holo::Plan plan = holo::plan(run, holo::light_field_of(views), settings);
//   MemorySink sink(fields);  // of plan.shape()
//   holo::reconstruct(run, plan, sink);
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/holo/display.hpp"
#include "src/holo/encoding_settings.hpp"
#include "src/holo/optics_settings.hpp"

namespace ff::holo {

/// Every setting has a default.
struct Settings {
  OpticsSettings optics;
  EncodingSettings coding;
  Index frames = 1;      ///< holograms with independent random phases, whose speckle averages out
  Index seed = 0;        ///< of the random phases
  bool preview = false;  ///< also show what the hologram displays

  void declare(Options& options);
};

struct Plan {
  Settings settings;  ///< with every default
  ChosenViews views;
  Optics optics;
  Modulator modulator;
  Share share;

  [[nodiscard]] Shape shape() const;

  /// Four shots: in focus at the disparities -1, 0 and 1, and through a pupil on the middle view.
  [[nodiscard]] std::vector<Shot> preview_shots() const;

  /// Loads this rank's channels of the views onto its device. Collective.
  [[nodiscard]] ViewSamples load_views(const Run& run) const;

  /// The rays of this rank's plane number `own`.
  [[nodiscard]] Rays rays(const ViewSamples& loaded, Index own) const;
};

/// Completes the optics, and divides the planes among the ranks and their memory. Throws InputError
/// where the views and the settings do not go together, or cannot fit. Collective.
Plan plan(const Run& run, LightField light_field, Settings settings);

struct Result {
  Array<Complex> fields;  ///< this rank's planes [plane, y, x], from which an Encoder makes levels
  History history;        ///< of the fit to a modulator, if there was one
  std::vector<double> powers;  ///< each channel's mean intensity, with 1 for white
  Array<float> preview;        ///< [shot, channel, y, x] of linear light, if it was asked for
};

/// Each rank adds its planes. Collective.
Result reconstruct(const Run& run, const Plan& plan, ArraySink& fields);

}  // namespace ff::holo
