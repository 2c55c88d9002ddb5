// What the MRI tests share: random scans, and the operator by its definition in float64.
#pragma once

#include "src/mri/nufft.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {

using Complexes = std::vector<Complex>;
using mri::Trajectory;

/// Both parts are uniform in (-1/2, 1/2).
Complexes complex_noise(Index count, std::uint64_t seed);

Complexes to_complex(const Values& pairs);
Values to_pairs(const Complexes& values);

double distance(const Complexes& a, const Complexes& b);

Array<Complex> complex_array(const Complexes& values, const Shape& shape, Device device);

/// Uniform over all of k-space, with z = 0 for a single slice. The first few lie at 0 and on edges.
Trajectory random_trajectory(Index count, const Shape& image, std::uint64_t seed);

/// With no maps, images are [coil, z, y, x]. Maps [coil, set, z, y, x] go with an image for each
/// set.
struct ExactSense {
  Shape shape;
  Trajectory trajectory;
  Complexes maps;
  Index sets = 1;
  std::vector<double> hertz{};    ///< the off-resonance at each voxel, if there is any
  std::vector<double> seconds{};  ///< the time of each sample

  [[nodiscard]] Complexes forward(const Complexes& images) const;
  [[nodiscard]] Complexes adjoint(const Complexes& samples, const Values& weights = {}) const;
};

}  // namespace ff::test
