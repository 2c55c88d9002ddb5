// Which views a hologram is made from, and its optics.
#pragma once

#include "src/core/options.hpp"
#include "src/holo/views/scene_depth.hpp"

namespace ff::holo {

/// Lengths are texts with their units, such as "8um".
struct LightSettings {
  Texts pitch;
  Texts wavelengths;
  Texts distance;

  /// `usual_distance` says what the distance is by default.
  void declare(Options& options, const std::string& usual_distance);

  /// Sets the pitches and the wavelengths. What is not given is recorded too.
  void complete(bool grey, Optics& optics);

  double distance_or(double usual);
};

struct Scenery {
  ChosenViews views;
  Optics optics;
  DepthSource depth;
  std::vector<double> depths;  ///< from far to near: of planes that span the scene, if it is known

  [[nodiscard]] SceneDepth scene_depth() const { return {views, optics, depth}; }
};

struct OpticsSettings : LightSettings {
  Mode mode = Mode::physical;
  Shape modulator;
  std::optional<Method> method;
  std::optional<bool> random_phase;
  std::optional<bool> transpose;  ///< any of these three fixes the whole Order
  std::optional<bool> flip_u;
  std::optional<bool> flip_v;
  ViewChoice choice;
  bool linear = false;  ///< this and the next are as in Tone
  bool composite = true;
  std::optional<double>
      ray_plane;                 ///< the disparity, in pixels per view step, that is moved to z = 0
  bool finds_ray_plane = false;  ///< as it does anyway for a modulator
  std::string disparity;         ///< auto, none, or the name of the maps
  Source disparity_maps;
  Texts depths;  ///< of the planes, where the views are a focal stack

  void declare(Options& options);

  /// Looks at the views, fills in what was left out, and says what the optics imply. Collective.
  Scenery complete(const Run& run, LightField light_field, bool phase_only);

  [[nodiscard]] Index stack_planes() const;

  /// Throws InputError unless the column of views has a plane for each depth. An array of reals
  /// is linear, as `holo view` and `holo simulate` write it.
  LightField as_focal_stack(LightField stack);

  [[nodiscard]] bool is_focal_stack() const { return !depths.empty(); }

  /// Whether the run resumes a checkpoint of release 0.1.0, in the physical mode.
  [[nodiscard]] bool resumes_format_1(const Run& run) const;

  /// Once complete: whether the scene's disparities are mapped.
  [[nodiscard]] bool maps_disparity() const { return disparity_maps || disparity == "auto"; }

 private:
  void choose_method();
  [[nodiscard]] std::optional<Bounds> survey(const Run& run, const LightField& light_field,
                                             const Tone& tone);
  void choose_depth(const Log& log, Scenery& scenery);
};

Choices<Mode> mode_names();
Choices<Method> method_names();

/// If a length option is not given, sets it to these lengths, with all their digits.
void default_lengths(Texts& texts, const std::vector<double>& metres);

}  // namespace ff::holo
