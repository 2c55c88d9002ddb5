#include "src/mri/lambda.hpp"

#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/mri/nufft/sample_weights.hpp"
#include "src/solve/cg.hpp"

namespace ff::mri {
namespace {

/// The mean |y|^2 of the 5 % of the samples that lie farthest out in k-space.
double outer_variance(const SenseProblem& problem, const Communicator& ranks) {
  std::vector<float> radii;
  radii.reserve(problem.trajectory.size());
  for (const KPoint& k : problem.trajectory) {
    radii.push_back(static_cast<float>(k.x * k.x + k.y * k.y + k.z * k.z));
  }
  std::vector<float> outer = radii;
  const auto first = outer.end() - ceil_div(std::ssize(outer), 20);
  std::nth_element(outer.begin(), first, outer.end());
  const float least = *first;
  std::transform(radii.begin(), radii.end(), outer.begin(),
                 [&](float radius) { return radius >= least ? 1.0F : 0.0F; });
  const Index count = std::count(outer.begin(), outer.end(), 1.0F) * problem.samples.extent(0);
  return ranks.allreduce(
             nufft::weighted_energy(problem.samples, upload(outer, problem.samples.device()))) /
         ranks.allreduce(static_cast<double>(count));
}

/// The image's power sum |x|^4 / sum |x|^2, which is a mean of |x|^2 that ignores the background. x
/// is the multiple of A^H w y that fits the data best.
double image_power(const SenseProblem& problem) {
  const View<const float> image = as_floats(problem.right_side);
  const Array<float> product(image.shape(), image.device());
  problem.normal.apply(image, product);
  const double squared = dot(image, image);
  const double curvature = dot(image, product);
  return curvature > 0
             ? squared * nufft::fourth_moment(problem.right_side) / (curvature * curvature)
             : 0;
}

/// The mean of w |A x - y|^2 after a short solve.
double residual_variance(const SenseProblem& problem, double lambda, const Communicator& ranks) {
  constexpr Index steps = 30;
  const View<const float> right_side = as_floats(problem.right_side);
  const Array<float> image(right_side.shape(), right_side.device());
  const double energy = ranks.allreduce(nufft::weighted_energy(problem.samples, problem.weights));
  Cg method({problem.normal, right_side, energy}, lambda, image);
  const double residual = iterate(method, image.device(), steps).residuals.back();
  return residual * residual / ranks.allreduce(static_cast<double>(problem.samples.size()));
}

}  // namespace

Lambdas estimate_lambdas(const SenseProblem& problem, const Communicator& ranks) {
  const double power = image_power(problem);
  if (power == 0) return {0, 0};
  const auto count = static_cast<double>(problem.trajectory.size());
  const std::vector<float> weights = download(problem.weights);
  const double weight_sum =
      weights.empty() ? count : std::accumulate(weights.begin(), weights.end(), 0.0);

  const Array<float> coils = total_coil_power(problem.maps, ranks);
  const double coil_power =
      dot(coils, coils) / ranks.allreduce(dot(as_floats(problem.maps), as_floats(problem.maps)));
  // A typical diagonal element of A^H w A, within the object.
  const double diagonal = coil_power * weight_sum / static_cast<double>(coils.size());
  // The factors give about the least error on simulated radial and spiral scans.
  const auto lambdas_for = [&](double variance) {
    return Lambdas{8 * variance / power, 0.45 * std::sqrt(variance * diagonal)};
  };
  // Maps and trajectories have errors too. Without a floor, a faint signal that the maps crop would
  // come back as strong ringing.
  constexpr double best_snr = 20;
  const double floor = diagonal * power / (best_snr * best_snr);
  const double outer = outer_variance(problem, ranks) * weight_sum / count;
  if (outer <= floor) return lambdas_for(floor);
  // The outer samples hold fine detail as well as noise. A fit's residual lacks that detail, but
  // also some of the noise, hence the factor.
  return lambdas_for(
      std::clamp(3 * residual_variance(problem, lambdas_for(floor).squares, ranks), floor, outer));
}

Array<float> total_coil_power(const View<const Complex>& maps, const Communicator& ranks) {
  Array<float> power({maps.extent(1), maps.extent(2), maps.extent(3)}, maps.device());
  nufft::coil_power(maps, power);
  ranks.allreduce(power);
  return power;
}

}  // namespace ff::mri
