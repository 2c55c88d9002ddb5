// Choosing views from a light field, and turning their levels into amplitudes on the device.
#pragma once

#include "kernels/holo/fitted_views.hpp"
#include "src/holo/optics.hpp"
#include "src/holo/views/light_field.hpp"
#include "src/holo/views/picture.hpp"

namespace ff::holo {

/// What turns the stored grid into one in which u moves the camera right, and v moves it down. The
/// members are applied in this order.
struct Order {
  bool transpose = false;
  bool flip_v = false;
  bool flip_u = false;

  bool operator==(const Order&) const = default;

  [[nodiscard]] Shape grid(const Shape& stored) const {
    return transpose ? Shape{stored[1], stored[0]} : stored;
  }

  /// The number in the stored grid of the view that becomes (v, u).
  [[nodiscard]] Index stored_number(const Shape& stored, Index v, Index u) const;
};

/// Which of the stored views are used. The members are applied in this order.
struct ViewChoice {
  Order order{};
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

/// Turns pictures into linear light.
class LightMeter {
 public:
  /// For pictures of up to that many bits.
  LightMeter(const Tone& tone, int bits);

  /// With the mean of each `bin` x `bin` pixels. It drops what is left over.
  [[nodiscard]] Picture light(const Image& image, Index channel, Index bin) const;

 private:
  Tone tone_;
  std::vector<float> narrow_;  ///< the light of each level, of 8 and of 16 bits
  std::vector<float> wide_;
};

/// The chosen views on a device, for some of the job's channels.
struct ViewSamples {
  Hogels hogels;
  Range channels;
  Array<std::uint8_t> levels;  ///< [view, y, x, channel]; given only if 8 bits lose nothing
  Array<float> amplitudes;     ///< a table for those 256 levels, or else [view, y, x, channel]
  float shift = 0;             ///< the disparity, in these pixels per view step, that becomes 0

  /// A channel's rays, without random phases.
  [[nodiscard]] Rays rays(Index channel) const;

  /// With phases that are independent for each seed, frame, channel and ray.
  [[nodiscard]] Rays rays(Index channel, Index frame, Index seed) const;
};

class ChosenViews {
 public:
  /// Throws InputError where the choice does not suit the light field, or is over the limits. Views
  /// that are `tiled` become a hologram with a pixel for each ray.
  ChosenViews(LightField source, const ViewChoice& choice, const Tone& tone, bool tiled = true);

  /// Has the views loaded at another size.
  void resize(const Shape& pixels);

  /// The grid, and the size at which the views are loaded.
  [[nodiscard]] const Hogels& hogels() const { return hogels_; }

  /// A view's size after binning.
  [[nodiscard]] Shape binned() const;

  [[nodiscard]] const LightField& source() const { return source_; }
  [[nodiscard]] const ViewChoice& choice() const { return choice_; }
  [[nodiscard]] const Tone& tone() const { return tone_; }
  [[nodiscard]] Index stored_number(Index view) const { return stored_numbers_.at(view); }

  /// In steps from the middle of the chosen views: a row or column of the whole, ordered grid.
  [[nodiscard]] double steps_from_middle(Axis axis, double place) const;

  /// How a picture of `stored` pixels lies on the hologram, if it covers `covered` of the views'
  /// binned pixels.
  [[nodiscard]] AxisFit fit(const Optics& optics, Axis axis, Index stored, double covered,
                            double ray_plane) const;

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
  ViewChoice choice_;
  Tone tone_;
  Hogels hogels_;
  std::vector<Index> stored_numbers_;  ///< each chosen view's number in the light field
};

}  // namespace ff::holo
