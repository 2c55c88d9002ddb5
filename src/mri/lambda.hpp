// Weights for the penalties that suit the data, whatever their magnitude and noise.
//
// Along an eigenvector of M = A^H w A with the eigenvalue m, let the image have the power s and the
// noise in A^H w y the power z. The error of (M + lambda I)^-1 A^H w y is least where
//   sum of (lambda m s - z) / (m + lambda)^3 = 0.
// A^H w y has the power b = m^2 s + z, and so tells s only where m is not small. With each term
// weighted by m / (m + lambda), the condition needs no more than that:
//   lambda sum of b / (m + lambda)^4 = sum of z / (m + lambda)^3.
// Both sums come from a Spectrum, the second from that of simulated noise. Errors of the maps and
// the trajectory are no white noise, so lambda also keeps the image's power plausible where m is
// small.
#pragma once

#include "src/mri/sense_problem.hpp"
#include "src/solve/spectrum.hpp"

namespace ff::mri {

struct Lambdas {
  double squares;  ///< for lambda |x|^2
  double noise;    ///< its standard deviation in A^H w y, which sparsity penalties follow
};

/// The device memory that the estimate takes, for an image of that many values.
Index lambda_bytes(Index values);

/// `right_side` is that of the equations. `periodic` says that every axis is sampled evenly.
/// Collective.
Lambdas estimate_lambdas(const SenseProblem& problem, const NormalEquations& equations,
                         const View<const Complex>& right_side, bool periodic);

}  // namespace ff::mri
