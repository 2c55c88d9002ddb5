// One series as the solvers see it, and how well an image explains it.
#pragma once

#include "src/mri/measurements.hpp"
#include "src/mri/unexplained.hpp"

namespace ff::mri {

/// This rank's coils, on the device. Its calls are collective.
struct SenseProblem {
  const Measured& measured;
  const Transform& transform;
  View<const float> weights;
  View<const Complex> maps;
  Range own;
  Index coils;
  int coil_batch;
  Communicator ranks;
  Index terms = 1;
  double basis_power = 1;  ///< the mean |B|^2 of a basis with those terms

  /// The mean |y|^2 of the 5 % of the samples that lie farthest out in k-space, which bounds the
  /// noise's variance. Not collective, nor is the next.
  [[nodiscard]] double outer_variance() const;

  /// The sum of |y|^2.
  [[nodiscard]] double energy() const;

  /// The sum of w |y|^2.
  [[nodiscard]] double weighted_energy() const;

  /// Fills `image` with A^H w y.
  void adjoint(const View<Complex>& image) const;

  /// With no weights.
  [[nodiscard]] Misfit misfit(const View<const Complex>& image) const;

  /// Fills `image` with A^H w n, for white noise n of variance 1, and returns the sum of w |n|^2.
  [[nodiscard]] double adjoint_of_noise(const View<Complex>& image) const;

  /// The device memory that the last two take, beside an image.
  static Index passing_bytes(Index samples, int coil_batch) {
    return coil_batch * samples * Index{sizeof(Complex)};
  }
};

/// The sum of |map|^2 over all ranks' coils, in the shape of an image. Collective.
Array<float> total_coil_power(const View<const Complex>& maps, const Communicator& ranks);

}  // namespace ff::mri
