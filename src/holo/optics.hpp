// The geometry of a hologram, and the two conventions by which views become one.
//
// A *hogel* (holographic element) is a tile of the hologram with one pixel for each view (v, u). It
// emits the rays that one pixel (y, x) has in all the views. A *channel* is one wavelength.
//
// The hogels lie in the ray plane, z = 0, where the views have no disparity. Light travels toward
// +z, where the viewer is. Rows run downward, u moves the camera right, and v moves it down.
#pragma once

#include "kernels/holo/hogels.hpp"
#include "kernels/holo/transfer.hpp"
#include "kernels/holo/window.hpp"

namespace ff::holo {

enum class Mode : std::uint8_t {
  physical,  ///< each view leaves at one angle in all colours; band-limited, without the carrier
  openholo,  ///< one unnormalised DFT for all colours; twofold padding, with the carrier
};

enum class Axis : std::uint8_t { down, across };

enum class Method : std::uint8_t {
  hogels,       ///< side by side
  overlap_add,  ///< a windowed hogel on every pixel
};

/// Lengths are in metres.
struct Optics {
  Mode mode = Mode::physical;
  Hogels hogels;  ///< that show the picture
  double pitch_y = 0;
  double pitch_x = 0;
  std::vector<double> wavelengths;  ///< of the whole job, whatever this rank's share
  double distance = 0;              ///< the hologram's z
  Method method = Method::hogels;
  Shape modulator{};  ///< the hologram's pixels, if they are more than the picture's
  double scale = 1;   ///< hogels along x for each pixel of the views

  [[nodiscard]] Index channels() const { return std::ssize(wavelengths); }
  [[nodiscard]] int views(Axis axis) const {
    return axis == Axis::down ? hogels.down : hogels.across;
  }
  [[nodiscard]] double pitch(Axis axis) const { return axis == Axis::down ? pitch_y : pitch_x; }

  [[nodiscard]] Shape plane() const;

  /// In pixels: from one hogel to the next; the picture's length; and where it begins, in the
  /// middle of the hologram.
  [[nodiscard]] int spacing(Axis axis) const { return method == Method::hogels ? views(axis) : 1; }
  [[nodiscard]] Index picture_length(Axis axis) const;
  [[nodiscard]] Index picture_start(Axis axis) const;

  /// A hogel's width n in pixels. Overlapping hogels are square, so that both axes focus alike.
  [[nodiscard]] double period(Axis axis) const;
  [[nodiscard]] RayWindow window(Axis axis, Index channel) const;

  /// The pixels by which the rays of neighbouring views part, over a distance z.
  [[nodiscard]] double parting(Axis axis, double z) const;

  /// The shortest wavelength. Its views fill the whole band of spatial frequencies.
  [[nodiscard]] double reference_wavelength() const;

  /// Spatial frequencies in cycles per pixel: the step between neighbouring views, and one view's.
  [[nodiscard]] double frequency_step(Axis axis, Index channel) const;
  [[nodiscard]] double view_frequency(Axis axis, Index channel, double view) const;

  /// The DFT-like matrix from the views to a hogel's pixels, along one axis.
  [[nodiscard]] HogelMatrix hogel_matrix(Axis axis, Index channel) const;

  /// A hogel's mean intensity where all its rays are white.
  [[nodiscard]] double white() const;

  /// Z = m n p^2 / lambda, for m of the hologram's pixels in one of the views, the pitch p and the
  /// reference wavelength lambda. A point with the disparity d, in the views' pixels per view step,
  /// forms at z = d Z.
  [[nodiscard]] double depth_per_disparity(Axis axis) const;

  /// Along the axis with more views.
  [[nodiscard]] double depth_per_disparity() const;

  /// 2 N p^2 / lambda, for N pixels of pitch p and the longest wavelength, along the axis where
  /// that is least. Beyond this distance, the outermost views miss the hologram altogether.
  [[nodiscard]] double critical_distance() const;

  /// The band-limited angular-spectrum transfer function over a distance z, and the shape of a
  /// padded plane on which it wraps no light around.
  [[nodiscard]] Transfer travel(Index channel, double z) const;
  [[nodiscard]] Shape plane_for_travel(double z) const;

  /// As the two above, from the ray plane to the hologram, in the mode's convention.
  [[nodiscard]] Transfer to_hologram(Index channel) const;
  [[nodiscard]] Shape plane_to_hologram() const;
};

/// Lengths outside these ranges are taken for mistakes of unit.
struct LengthRange {
  double least;
  double most;

  [[nodiscard]] bool holds(double value) const { return value >= least && value <= most; }
};
constexpr LengthRange wavelength_range{1e-8, 1e-4};
constexpr LengthRange pitch_range{1e-8, 1e-3};
constexpr LengthRange distance_range{-100, 100};

}  // namespace ff::holo
