// A detector is a list of pixels in reciprocal space.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/emc/model_grid.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::emc {

constexpr Index most_pixels = Index{1} << 26;

/// How a pixel is used: Dragonfly's mask values 0, 1 and 2.
enum class Mask : std::uint8_t {
  good,
  merged,  ///< merged into the model, but left out of likelihoods, counts and scales
  ignored,
};

struct DetectorPixel {
  std::array<double, 3> q;  ///< in voxels
  double correction;  ///< for solid angle and polarization; it multiplies the model's intensity
  Mask mask;

  bool operator==(const DetectorPixel&) const = default;
};

struct Detector {
  std::string name;
  std::vector<DetectorPixel> pixels;  ///< their corrections have a mean of 1
  double distance = 0;                ///< in pixels; this and the next two are 0 where unknown
  double ewald_radius = 0;            ///< in voxels
  double wavelength = 0;              ///< in angstroms
  std::vector<double> background{};   ///< of each pixel, in photons per frame; empty for none

  static constexpr Index table_columns = 5;

  /// Sets the pixels from rows of qx, qy, qz, correction and mask. Throws InputError on invalid
  /// values.
  void set_pixels(const std::vector<double>& table);

  /// From an array with a value for each pixel. One of only zeros is none. Throws InputError on
  /// invalid values, except in ignored pixels.
  void set_background(const ArraySource& values);

  /// Divides them by their mean.
  void normalize_corrections();

  [[nodiscard]] Index count(Mask mask) const;

  /// The largest |q| of the pixels whose mask is at most `worst`.
  [[nodiscard]] double reach(Mask worst) const;

  /// Turns good pixels beyond that |q| into Mask::merged. Returns how many it changed.
  Index trust_within(double radius);

  /// Moves the pixels from the Ewald sphere to the plane z = 0, where they lie as on the panel.
  void flatten();

  /// Sets all corrections to 1, and ignores the pixels that are only merged. The Gaussian model has
  /// neither.
  void simplify();
};

enum class Polarization : std::uint8_t { x, y, none };

/// A good pixel at `place` from the sample, with z along the beam. `facing` is |place . (a x b)|
/// for its sides a and b, in any unit, so that its solid angle is facing / |place|^3.
DetectorPixel pixel_at(const std::array<double, 3>& place, double facing, double ewald_radius,
                       Polarization polarization);

/// A flat detector across the beam. Lengths are in pixel widths.
struct Panel {
  Shape shape;                 ///< rows, columns
  std::array<double, 2> beam;  ///< the row and column at which the beam meets it
  bool x_along_rows;           ///< as in pictures; Dragonfly's x runs down the columns
  double distance;
  double ewald_radius;  ///< in voxels
  double pixel_height = 1;
  Polarization polarization = Polarization::x;
  double stop_radius = 0;  ///< pixels inside are ignored
};

/// A panel's pixels on the Ewald sphere. The corners, outside the circle that spans the shorter
/// side, are only merged.
Detector detector_of(const Panel& panel);

/// The pixels that take part, as the kernels want them.
struct PixelSet {
  explicit PixelSet(const Detector& detector);

  static constexpr int absent = -1;

  std::vector<Pixel> pixels;  ///< the good ones first
  Index good = 0;
  std::vector<float> background;  ///< of the same pixels, or empty
  double good_background = 0;     ///< its sum over the good ones
  std::vector<int> places;        ///< each detector pixel's index in `pixels`, or `absent`
};

/// Ignores the pixels whose count of `faults`, or values that are not finite, is that of the
/// frames. It warns of them, and returns how many there are.
Index ignore_gaps(const std::string& name, const std::vector<Index>& faults, Index frames,
                  Detector& detector);

std::string describe(const Detector& detector);

}  // namespace ff::emc
