#include "src/mri/lambda.hpp"

#include "src/core/quantile.hpp"
#include "src/core/scattered_indices.hpp"
#include "src/mri/coils/calibration_region.hpp"

namespace ff::mri {
namespace {

constexpr Index lanczos_steps = 30;

/// The maps' typical sum of squares, within the object.
double typical_coil_power(const SenseProblem& problem) {
  const Array<float> coils = total_coil_power(problem.maps, problem.ranks);
  return dot(coils, coils) /
         problem.ranks.allreduce(dot(as_floats(problem.maps), as_floats(problem.maps)));
}

double weight_per_voxel(const SenseProblem& problem) {
  const std::vector<float> weights = download(problem.weights);
  const double sum = weights.empty() ? static_cast<double>(problem.transform.samples())
                                     : std::accumulate(weights.begin(), weights.end(), 0.0);
  return sum / static_cast<double>(element_count(problem.transform.image()));
}

/// The samples' mean energy, summed over the coils, beyond 8 cells from k = 0, or halfway to the
/// edge; infinite if none lie there.
double detail_power(const SenseProblem& problem) {
  const Trajectory& positions = problem.measured.layout->positions;
  double sum = 0;
  double count = 0;
  for (const Index i : scattered_indices(std::ssize(positions), 100'000)) {
    const auto [z, y, x] = cells_of(positions[i], problem.transform.image());
    if (std::hypot(z, y, x) < 8 && length_of(positions[i]) < 0.25) continue;
    sum += problem.measured.energies[i];
    ++count;
  }
  return count > 0 ? sum / count : HUGE_VAL;
}

/// Whether most steps from sample to sample run along x, or along y.
bool has_parallel_lines(const Trajectory& positions) {
  const std::vector<Index> starts = scattered_indices(std::ssize(positions) - 1, 10'000);
  const auto is_straight = [&](Index start) {
    const KPoint step = positions[start + 1] - positions[start];
    return std::min(std::abs(step.x), std::abs(step.y)) <= 1e-3 * length_of(step);
  };
  return 2 * std::ranges::count_if(starts, is_straight) > std::ssize(starts);
}

/// The sum of w |A x - y|^2, from that of w |y|^2. Float32 cannot tell under a millionth of that.
double misfit_at(double lambda, const Spectrum& spectrum, double energy) {
  return std::max(energy - spectrum.moment(lambda, 1) - lambda * spectrum.moment(lambda, 2),
                  1e-6 * energy);
}

/// The power under which the darkest tenth of the voxels lie, among those that are not 0.
double dark_power(const View<const float>& image) {
  const std::vector<float> parts = download(image);
  std::vector<float> powers;
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    const float power = parts[i] * parts[i] + parts[i + 1] * parts[i + 1];
    if (power > 0) powers.push_back(power);
  }
  return quantile(powers, 0.1);
}

/// The least lambda from which on the condition holds, between those limits.
double largest_root(const std::function<bool(double)>& holds, double least, double most) {
  constexpr double step = 1.05;
  double lambda = most;
  while (lambda > least && holds(lambda / step)) lambda /= step;
  double below = std::max(lambda / step, least);
  for (int halving = 0; halving < 20; ++halving) {
    const double middle = (below + lambda) / 2;
    (holds(middle) ? lambda : below) = middle;
  }
  return std::max(lambda, least);
}

/// The largest root of the header's condition, from `least` on. The noise is given a margin that
/// simulations favour: 1.5, as magnitudes gain from more damping, but down to 0.5 for the smallest
/// lambdas, where the estimate of the noise is mostly the maps' error.
double least_error_lambda(const Spectrum& data, const Spectrum& noise, double variance,
                          double least) {
  const auto is_enough = [&](double lambda) {
    const double margin = 0.5 + lambda / (lambda + 100 * least);
    return lambda * data.moment(lambda, 4) >= margin * variance * noise.moment(lambda, 3);
  };
  return largest_root(is_enough, least, 10 * data.largest());
}

/// The least lambda at which the image has no more than the `power` of real detail, and noise,
/// along the eigenvectors under `weak`. Whatever else the data have there is the model's error.
double plausible_lambda(const Spectrum& data, const Spectrum& noise, double variance, double power,
                        double least, double weak) {
  const auto is_plausible = [&](double lambda) {
    const auto gain = [&](double m) {
      return std::pow(std::max(1 - m / weak, 0.0) / (m + lambda), 2);
    };
    return !(data.sum(gain) >
             noise.sum([&](double m) { return gain(m) * (power * m + variance); }));
  };
  return largest_root(is_plausible, least, weak);
}

}  // namespace

Index lambda_bytes(Index values) {
  return values * Index{sizeof(Complex)} + Spectrum::bytes(values, lanczos_steps);
}

Lambdas estimate_lambdas(const SenseProblem& problem, const NormalEquations& equations,
                         const View<const Complex>& right_side, bool periodic) {
  const Spectrum data(equations.op, right_side, lanczos_steps);
  if (data.largest() == 0) return {0, 0};
  const Array<Complex> probe(right_side.shape(), right_side.device());
  const double noise_energy = problem.adjoint_of_noise(probe);
  const Spectrum noise(equations.op, probe, lanczos_steps);
  const double coil_power = typical_coil_power(problem) * problem.basis_power;
  const double diagonal = coil_power * weight_per_voxel(problem);  // of A^H w A
  const double least = 1e-4 * diagonal;

  // Each estimate of the noise's variance is too high, if anything: by what the model lacks, by
  // fine detail, or by the object.
  const double noise_misfit = misfit_at(least, noise, noise_energy);
  const double fitted = misfit_at(least, data, equations.data_squared) / noise_misfit;
  double variance = std::min(fitted, problem.outer_variance());
  if (noise_misfit < 0.02 * noise_energy)  // the image can fit any data
    variance = std::min(problem.outer_variance(),
                        dark_power(equations.right_side) / dark_power(as_floats(probe)));
  double squares = least_error_lambda(data, noise, variance, least);
  // With parallel lines, weak eigenvectors unfold the whole image, and not just its detail.
  if (!periodic && !has_parallel_lines(problem.measured.layout->positions))
    squares = std::max(squares, plausible_lambda(data, noise, variance,
                                                 4 * detail_power(problem) / coil_power /
                                                     static_cast<double>(problem.terms),
                                                 least, diagonal / 10));
  return {squares, std::sqrt(variance * diagonal)};
}

}  // namespace ff::mri
