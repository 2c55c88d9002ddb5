// The share of the data that the images do not explain, which shows when the model is wrong.
#pragma once

#include "src/core/log.hpp"

namespace ff::mri {

/// Sums of squares over the samples.
struct Misfit {
  double data = 0;
  double residual = 0;
  double noise = 0;  ///< at most

  Misfit& operator+=(const Misfit& other) {
    data += other.data;
    residual += other.residual;
    noise += other.noise;
    return *this;
  }
};

struct Plan;

/// Logs the share. Where an iterative method leaves far more than the noise, it warns, and names
/// the causes that this job has not ruled out.
void report(const Log& log, const Misfit& misfit, const Plan& plan);

}  // namespace ff::mri
