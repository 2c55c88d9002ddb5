// The geometry of a hologram, and the two conventions by which views become one.
//
// The hogels lie in the ray plane, z = 0, where the views have no disparity. Light travels toward
// +z, where the viewer is. Rows run downward, u moves the camera right, and v moves it down.
#pragma once

#include "kernels/holo/hogels.hpp"
#include "kernels/holo/transfer.hpp"

namespace ff::holo {

enum class Mode : std::uint8_t {
  physical,  ///< each view leaves at one angle in all colours; band-limited, without the carrier
  openholo,  ///< one unnormalised DFT for all colours; twofold padding, with the carrier
};

enum class Axis : std::uint8_t { down, across };

/// Lengths are in metres.
struct Optics {
  Mode mode = Mode::physical;
  Hogels hogels;
  double pitch_y = 0;
  double pitch_x = 0;
  std::vector<double> wavelengths;  ///< of the whole job, whatever this rank's share
  double distance = 0;              ///< the hologram's z

  [[nodiscard]] Index channels() const { return std::ssize(wavelengths); }
  [[nodiscard]] int views(Axis axis) const {
    return axis == Axis::down ? hogels.down : hogels.across;
  }
  [[nodiscard]] double pitch(Axis axis) const { return axis == Axis::down ? pitch_y : pitch_x; }

  /// The shortest, whose views fill the whole band.
  [[nodiscard]] double reference_wavelength() const;

  /// In cycles per pixel: between neighbouring views, and of one view.
  [[nodiscard]] double frequency_step(Axis axis, Index channel) const;
  [[nodiscard]] double view_frequency(Axis axis, Index channel, double view) const;

  /// From views to the pixels of a hogel.
  [[nodiscard]] HogelMatrix hogel_matrix(Axis axis, Index channel) const;

  /// A hogel's mean intensity where all its rays are white.
  [[nodiscard]] double white() const;

  /// Z = (n p)^2 / lambda: a point with the disparity d, in pixels per view step, forms at z = d Z.
  [[nodiscard]] double depth_per_disparity(Axis axis) const;

  /// Along the axis with more views.
  [[nodiscard]] double depth_per_disparity() const;

  /// 2 N p^2 / lambda: beyond it, the outermost views miss the hologram altogether.
  [[nodiscard]] double critical_distance() const;

  /// Physical propagation over z, and a plane on which it wraps no light round.
  [[nodiscard]] Transfer travel(Index channel, double z) const;
  [[nodiscard]] Shape plane_for_travel(double z) const;

  /// The same from the ray plane to the hologram, as the mode has it.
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
