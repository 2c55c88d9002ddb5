// A hologram's settings, and what follows from them and the views.
#pragma once

#include "src/holo/display.hpp"
#include "src/holo/fit/fit_settings.hpp"
#include "src/holo/optics_settings.hpp"
#include "src/holo/overlap_synthesis.hpp"
#include "src/holo/share.hpp"

namespace ff::holo {

/// A checkpoint's sections for the planes that a rank holds: while they are made, while their
/// phases are fitted, and afterwards.
constexpr const char* making_section = "making";
constexpr const char* finished_section = "holograms";
constexpr const char* fitting_section = "fitting";

/// Every setting has a default.
struct Settings {
  OpticsSettings optics;
  EncodingSettings coding;
  FitSettings fit;
  Index frames = 1;           ///< holograms whose speckle averages out
  Index seed = 0;             ///< of the random phases
  bool needs_levels = false;  ///< the caller will want some encoding
  bool preview = false;       ///< also show what the hologram displays

  void declare(Options& options);
};

struct Plan : Scenery {
  Settings settings;  ///< with every default
  Modulator modulator;
  Share share;

  [[nodiscard]] Shape shape() const;

  /// Whether frames go to the result as they are made, and are made again for any later use.
  [[nodiscard]] bool streams() const { return share.order() == Share::Order::by_frame; }

  [[nodiscard]] bool is_optimized() const {
    return settings.coding.encoding == Encoding::optimized;
  }

  /// In focus at the scene's far end, middle and near end; and through a pupil on the middle view.
  [[nodiscard]] Viewing preview() const;

  /// The pixels [y, x] at each edge that are no part of the picture.
  [[nodiscard]] Shape border() const;

  /// Loads this rank's channels of the views onto its device. Collective.
  [[nodiscard]] ViewSamples load_views(const Run& run) const;

  /// The rays of this rank's plane number `own`; and such rays on the hologram's pixels.
  [[nodiscard]] Rays rays(const ViewSamples& loaded, Index own) const;
  [[nodiscard]] FittedViews fitted(const Rays& stored) const;

  /// Of overlap-add; and whether those need each view's disparities.
  [[nodiscard]] RayPhases phases() const;
  [[nodiscard]] bool needs_view_maps() const;
};

/// Looks at the views, completes the optics, and divides the planes among the ranks and their
/// memory. Throws InputError where the views and the settings do not go together, or cannot fit.
/// Collective.
Plan plan(const Run& run, LightField light_field, Settings settings);

}  // namespace ff::holo
