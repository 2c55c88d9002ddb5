// Choosing views from a light field, and turning their levels into amplitudes on the device.
#pragma once

#include "src/holo/light_field.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {

/// Applied in this order.
struct ViewChoice {
  bool transpose = false;
  bool flip_v = false;
  bool flip_u = false;
  Index step = 1;  ///< every so many views, around the middle
  Shape subset{};  ///< the middle ones of those; empty for all
  Index bin = 1;   ///< pixels along each side that become one
};

struct Tone {
  Mode mode = Mode::physical;  ///< Openholo takes levels from 0 to 255 as amplitudes
  bool linear = false;         ///< levels are linear light, and not sRGB
  bool composite = true;       ///< alpha darkens a pixel
  Index channels = 3;          ///< of the job

  /// Of each level from 0 to `white`.
  [[nodiscard]] std::vector<float> amplitudes(int white) const;
};

/// Some of a job's channels.
struct ViewSamples {
  Hogels hogels;
  Range channels;
  Array<std::uint8_t> levels;  ///< [view, y, x, channel], where 8 bits say it all
  Array<float> amplitudes;     ///< of the 256 levels, or else [view, y, x, channel]
  float shift = 0;             ///< as Rays has it

  /// Without random phases.
  [[nodiscard]] Rays rays(Index channel) const;

  /// With phases that are independent for each seed, frame, channel and ray.
  [[nodiscard]] Rays rays(Index channel, Index frame, Index seed) const;
};

class ChosenViews {
 public:
  /// Throws InputError where the choice does not suit the light field, or is over the limits.
  ChosenViews(LightField source, const ViewChoice& choice, const Tone& tone);

  [[nodiscard]] const Hogels& hogels() const { return hogels_; }
  [[nodiscard]] Index bytes(Range channels) const;

  /// On the host, for the pictures that are being decoded.
  [[nodiscard]] Index decoding_bytes() const;

  /// What loading takes from an array of views.
  [[nodiscard]] Reads reads(Range channels) const;

  /// Decodes on all of this rank's threads. Ranks that all load together divide the unpacking of an
  /// array.
  [[nodiscard]] ViewSamples load(Range channels, Device device,
                                 const std::optional<Communicator>& ranks = std::nullopt) const;

 private:
  [[nodiscard]] bool keeps_levels() const;
  void decode_each(const std::function<void(Index, const Image&)>& store) const;

  LightField source_;
  Index bin_;
  Tone tone_;
  Hogels hogels_;
  std::vector<Index> stored_numbers_;  ///< of each view
};

}  // namespace ff::holo
