// Test particles, and their frames.
#pragma once

#include "kernels/emc/exposure.hpp"
#include "kernels/emc/phasing.hpp"
#include "src/emc/data/detector.hpp"
#include "src/emc/data/rotations.hpp"
#include "src/emc/data/volumes.hpp"

namespace ff::emc {

/// Particles of point scatterers: 24 in a ball, the same narrowed to a rod along z, or an
/// icosahedron's 12 vertices.
enum class Particle : std::uint8_t { cluster, rod, icosahedron };

/// The particle's diffraction intensity. It has about `speckles` speckles between q = 0 and
/// |q| = `edge`, where its envelope has fallen a hundredfold.
std::vector<float> intensity_of(Particle particle, ModelGrid grid, double speckles, double edge);

/// The density [x, y, z] whose transform gives that intensity, in shells up to the edge, at any
/// scale.
std::vector<float> density_of(Particle particle, DensityGrid grid, double speckles, double edge);

/// The mean sum of a frame's good pixels.
double mean_count_of(const Volumes& volumes, const Detector& detector);

/// Scales all modes alike, so that that is `count`.
void scale_to_count(Volumes& volumes, const Detector& detector, double count);

/// From |F|^2 in electrons to photons, for a fluence in photons per square micrometre.
void scale_to_fluence(Volumes& volumes, const Detector& detector, double fluence);

/// A haze around the beam and a streak along x, which each put half of `count` photons into a
/// frame's good pixels.
std::vector<double> stray_light(const Detector& detector, double count);

struct Shot {
  Quaternion rotation;
  double fluence;
  int mode;
};

/// Rotations and modes are uniform. Fluences follow a gamma distribution of mean 1, or are 1 for a
/// shape of 0.
std::vector<Shot> draw_shots(Index count, Index modes, Index fluence_shape, std::uint64_t seed);

/// The device memory that expose_frames takes.
Index exposure_bytes(const Volumes& volumes, const Detector& detector);

/// Simulates a frame for each shot, and calls take(frames [frame, pixel] on the host, the first
/// one's number) for block after block. They have the detector's background, and ignored pixels get
/// nothing.
void expose_frames(Device device, const Volumes& volumes, const Detector& detector,
                   const std::vector<Shot>& shots, Noise noise,
                   const std::function<void(const View<const float>&, Index)>& take);

}  // namespace ff::emc
