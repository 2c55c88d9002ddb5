// Arithmetic on a weight per sample. Weights that are not given count as 1.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

/// samples = weights exp(2 pi i k . shift), for a shift in pixels.
void shifted_weights(const View<const KPoint>& trajectory, const View<const float>& weights,
                     const KPoint& shift, const View<Complex>& samples);

/// weights /= gain Re(density).
void divide_by_density(const View<const Complex>& density, float gain, const View<float>& weights);

/// The sum of weight |sample|^2 over samples [coil, sample].
double weighted_energy(const View<const Complex>& samples, const View<const float>& weights);

namespace loops {

struct ShiftedWeight {
  const KPoint* trajectory;
  const float* weights;
  KPoint shift;
  Cx* samples;
  FF_HD void operator()(Index i) const {
    const KPoint k = trajectory[i];
    samples[i] =
        (weights == nullptr ? 1 : weights[i]) * turn(k.x * shift.x + k.y * shift.y + k.z * shift.z);
  }
};

struct DivideByDensity {
  const Cx* density;
  float gain;
  float* weights;
  FF_HD void operator()(Index i) const { weights[i] /= gain * density[i].re; }
};

struct WeightedEnergy {
  const Cx* samples;
  const float* weights;
  Index count;
  FF_HD double operator()(Index i) const {
    const double re = samples[i].re;
    const double im = samples[i].im;
    return (weights == nullptr ? 1 : weights[i % count]) * (re * re + im * im);
  }
};

}  // namespace loops
}  // namespace ff::nufft
