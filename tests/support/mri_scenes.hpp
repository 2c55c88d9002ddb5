// Simulated MRI scans of several kinds of object, and their reconstruction in memory.
#pragma once

#include "src/mri/reconstruct.hpp"
#include "tests/support/mri.hpp"

namespace ff::test {

enum class Subject : std::uint8_t { organs, texture, ring, dots, blob };
enum class Readouts : std::uint8_t { radial, spiral, lines };

/// An object of height 1 and smooth phase, which spans `size` of the field of view.
Complexes draw_subject(Subject subject, const Shape& shape, std::uint64_t seed, double size = 0.85);

/// For a square image, with 1 / `acceleration` of the readouts that Nyquist asks for. Lines keep
/// the 16 central ones.
Trajectory undersampled(Readouts readouts, Index side, Index acceleration);

/// The maps [coil, z, y, x] of a ring of coils.
Complexes ring_maps(const Shape& shape, Index coils);

struct Scene {
  Shape shape;
  Complexes truth;
  Trajectory trajectory;
  Index coils;
  Complexes samples{};  ///< [coil, sample]

  /// Fills the samples, from those `maps` or else the ring's, with noise of 1 / snr.
  Scene& measure(double snr, std::uint64_t seed, Complexes maps = {});

  /// The same along readouts of that `length` that delays XX, YY, XY, BX, BY have moved. The
  /// trajectory stays as it was stated.
  Scene& measure_delayed(const std::array<double, 5>& delays, Index length, double snr);

  /// Keeps the middle of the image, with pixels of the same size.
  Scene& crop(const Shape& middle);

  /// The same, and takes the truth to the scale of the operator on that middle.
  Scene& narrow(const Shape& middle);

  /// It refers to this scene.
  [[nodiscard]] mri::Scan scan() const;
};

/// A square one, not yet measured.
Scene scene_of(Subject subject, Index side, Trajectory trajectory, Index coils);

constexpr std::array<double, 5> typical_delays{1.3, 0.7, -0.15, 0.2, -0.1};

/// A clean scan, whose kind, size, coils, undersampling and noise the seed chooses.
Scene random_scene(std::uint64_t seed, std::string& description);

struct Reconstruction {
  Complexes image;
  mri::Settings settings;  ///< as the plan completed them
  double lambda;
  std::string notes;
  std::string warnings;
};

/// With the scene's shape, unless the settings give another.
Reconstruction reconstruct(const Scene& scene, mri::Settings settings, Device device);

Values magnitudes(const Complexes& values);

inline Values magnitudes(const Values& pairs) {
  return magnitudes(to_complex(pairs));
}

inline double magnitude_error(const Complexes& image, const Complexes& truth) {
  return distance(magnitudes(image), magnitudes(truth));
}

}  // namespace ff::test
