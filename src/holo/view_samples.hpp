// Choosing views from a light field, and turning their levels into amplitudes on the device.
#pragma once

#include "src/holo/light_field.hpp"
#include "src/holo/optics.hpp"

namespace ff::holo {

/// Which of the stored views are used. The members are applied in this order.
struct ViewChoice {
  bool transpose = false;
  bool flip_v = false;
  bool flip_u = false;
  Index step = 1;  ///< every so many views, around the middle
  Shape subset{};  ///< the middle ones of those; empty for all
  Index bin = 1;   ///< pixels along each side that become one
};

/// How the pictures' levels become amplitudes.
struct Tone {
  Mode mode = Mode::physical;  ///< Openholo takes levels from 0 to 255 as amplitudes
  bool linear = false;         ///< levels are linear light, and not sRGB
  bool composite = true;       ///< alpha darkens a pixel
  Index channels = 3;          ///< of the job

  /// The amplitude of each level from 0 to `white`.
  [[nodiscard]] std::vector<float> amplitudes(int white) const;
};

/// The chosen views on a device, for some of the job's channels.
struct ViewSamples {
  Hogels hogels;
  Range channels;
  Array<std::uint8_t> levels;  ///< [view, y, x, channel]; given only if 8 bits lose nothing
  Array<float> amplitudes;     ///< a table for those 256 levels, or else [view, y, x, channel]
  float shift = 0;             ///< the disparity, in pixels per view step, that becomes 0

  /// A channel's rays, without random phases.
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

  /// The host memory for the pictures that are being decoded.
  [[nodiscard]] Index decoding_bytes() const;

  /// The reads that `load` makes, if the views are an array.
  [[nodiscard]] Reads reads(Range channels) const;

  /// Decodes the views on all of this rank's threads. If `ranks` is given, it is collective, and
  /// they divide an array's decompression.
  [[nodiscard]] ViewSamples load(Range channels, Device device,
                                 const std::optional<Communicator>& ranks = std::nullopt) const;

 private:
  [[nodiscard]] bool keeps_levels() const;
  void decode_each(const std::function<void(Index, const Image&)>& store) const;

  LightField source_;
  Index bin_;
  Tone tone_;
  Hogels hogels_;
  std::vector<Index> stored_numbers_;  ///< each chosen view's number in the light field
};

}  // namespace ff::holo
