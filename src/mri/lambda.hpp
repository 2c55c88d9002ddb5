// Weights for the penalties that suit the data, whatever their magnitude and noise.
#pragma once

#include "src/mri/toeplitz.hpp"

namespace ff::mri {

/// This rank's coils of one series, on the device.
struct SenseProblem {
  const Trajectory& trajectory;  ///< on the host
  View<const float> weights;
  View<const Complex> samples;
  View<const Complex> maps;
  View<const Complex> right_side;  ///< A^H w y, of all coils
  NormalOperator& normal;
};

struct Lambdas {
  double squares;   ///< for lambda |x|^2
  double sparsity;  ///< for wavelets and total variation
};

/// Estimates the noise variance, with the outermost 5 % of k-space's samples as an upper bound.
/// `squares` is proportional to that variance over the image's power, as in a Wiener filter, and
/// `sparsity` to the noise's standard deviation in A^H w y. Collective.
Lambdas estimate_lambdas(const SenseProblem& problem, const Communicator& ranks);

/// The sum of |map|^2 over all ranks' coils. Collective.
Array<float> total_coil_power(const View<const Complex>& maps, const Communicator& ranks);

}  // namespace ff::mri
