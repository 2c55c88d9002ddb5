#include "kernels/mri/nufft/sample_weights.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

void shifted_weights(const View<const KPoint>& trajectory, const View<const float>& weights,
                     const KPoint& shift, const View<Complex>& samples) {
  for_each(samples.device(), samples.size(),
           loops::ShiftedWeight{trajectory.data(), weights.data(), shift, cx(samples)});
}

void divide_by_density(const View<const Complex>& density, float gain, const View<float>& weights) {
  for_each(weights.device(), weights.size(),
           loops::DivideByDensity{cx(density), gain, weights.data()});
}

double weighted_energy(const View<const Complex>& samples, const View<const float>& weights) {
  return sum_over(samples.device(), samples.size(),
                  loops::WeightedEnergy{cx(samples), weights.data(), samples.extent(1)});
}

}  // namespace ff::nufft
