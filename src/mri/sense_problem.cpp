#include "src/mri/sense_problem.hpp"

#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/mri/nufft/sample_weights.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/quantile.hpp"

namespace ff::mri {

double SenseProblem::outer_variance() const {
  const Trajectory& positions = measured.layout->positions;
  const Index stride = std::ssize(positions) > 1'000'000 ? 17 : 1;
  std::vector<float> radii;
  radii.reserve(positions.size() / stride + 1);
  for (Index i = 0; i < std::ssize(positions); i += stride)
    radii.push_back(static_cast<float>(length_of(positions[i])));
  const double least = quantile(radii, 0.95);
  double sum = 0;
  Index count = 0;
  for (Index i = 0; i < std::ssize(radii); ++i) {
    if (radii[i] < least) continue;
    sum += measured.energies[i * stride];
    ++count;
  }
  return sum / static_cast<double>(count * coils);
}

double SenseProblem::energy() const {
  return std::reduce(measured.energies.begin(), measured.energies.end(), 0.0,
                     [](double a, double b) { return a + b; });
}

double SenseProblem::weighted_energy() const {
  return ranks.allreduce(nufft::weighted_energy(measured.samples, weights));
}

void SenseProblem::adjoint(const View<Complex>& image) const {
  transform.adjoint(measured.samples, weights, maps, image);
  ranks.allreduce(image);
}

Misfit SenseProblem::misfit(const View<const Complex>& image) const {
  const Array<Complex> room({coil_batch, transform.samples()}, image.device());
  double sum = 0;
  for (const Range batch : split_range({0, own.size()}, coil_batch)) {
    const View<Complex> seen = room.part({0, batch.size()});
    transform.forward(image, maps.part(batch), seen);
    axpby(-1, as_floats(measured.samples.part(batch)), 1, as_floats(seen));
    sum += dot(as_floats(seen), as_floats(seen));
  }
  return {energy(), ranks.allreduce(sum),
          outer_variance() * static_cast<double>(coils * transform.samples())};
}

double SenseProblem::adjoint_of_noise(const View<Complex>& image) const {
  const Array<Complex> room({coil_batch, transform.samples()}, image.device());
  const Array<Complex> term(image.shape(), image.device());
  fill(as_floats(image), 0);
  double sum = 0;
  for (const Range batch : split_range({0, own.size()}, coil_batch)) {
    const View<Complex> noise = room.part({0, batch.size()});
    fill(as_floats(noise), 0);
    // Streams from 2^32 on are apart from those of a simulated scan's noise.
    for (Index i = 0; i < batch.size(); ++i)
      add_noise(std::sqrt(0.5F), 0, (Index{1} << 32) + own.begin + batch.begin + i,
                as_floats(noise.part({i, i + 1})));
    transform.adjoint(noise, weights, maps.part(batch), term);
    axpby(1, as_floats(term), 1, as_floats(image));
    sum += nufft::weighted_energy(noise, weights);
  }
  ranks.allreduce(image);
  return ranks.allreduce(sum);
}

Array<float> total_coil_power(const View<const Complex>& maps, const Communicator& ranks) {
  Array<float> power({maps.shape().begin() + 1, maps.shape().end()}, maps.device());
  nufft::coil_power(maps, power);
  ranks.allreduce(power);
  return power;
}

}  // namespace ff::mri
