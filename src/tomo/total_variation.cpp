#include "src/tomo/total_variation.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/tomo/prepare/frame_corrections.hpp"

namespace ff::tomo {
namespace {

std::vector<double> gains_of(const Subsets& subsets) {
  std::vector<double> gains(subsets.size());
  std::ranges::transform(subsets, gains.begin(), &Subset::gain);
  return gains;
}

/// As sum_of_roughness, with the number of its terms, for data that have been multiplied by
/// `factors`. Those differ from pixel to pixel, which is no noise.
Sums<2> roughness_beneath(const View<const float>& factors, const View<const float>& data) {
  const Index columns = data.extent(2);
  Sums<2> all{};
  for (const Range view : split_range({0, data.extent(0)}, 1)) {
    const std::vector<float> values = download(data.part(view));
    const std::vector<float> by = download(factors.part(view));
    all =
        all + sum_over(Cpu{}, std::ssize(values), [&](Index i) -> Sums<2> {
          if (i % columns == 0 || i % columns + 1 == columns || by[i - 1] * by[i] * by[i + 1] == 0)
            return {};
          const float bend =
              values[i - 1] / by[i - 1] - 2 * values[i] / by[i] + values[i + 1] / by[i + 1];
          return {{std::sqrt(by[i] * std::abs(bend)), 1}};
        });
  }
  return all;
}

}  // namespace

TotalVariationMethod::TotalVariationMethod(const SlabProblem& problem)
    : subsets_(problem.subsets),
      domain_(subsets_.front().op->domain()),
      holders_(subsets_.front().op->range().holders),
      data_(problem.projections),
      residual_(data_.shape(), domain_.device),
      lambda_(choose_lambda(problem)),
      penalty_(domain_, {.axes = {0, 1, 2},
                         .periodic = false,
                         .mask = problem.volume_mask,
                         .bounds = problem.settings.bounds()}),
      fista_(domain_, std::bind_front(&TotalVariationMethod::gradient, this), largest_row_sum(),
             penalty_, lambda_, problem.volume,
             {gains_of(subsets_), problem.settings.momentum.value_or(true)}) {}

double TotalVariationMethod::peak_of_back_projection() {
  const Array<float> volume = domain_.make_vector();
  adjoint_of_all(subsets_, residual_, volume,
                 subsets_.size() > 1 ? domain_.make_vector() : Array<float>());
  return domain_.max(volume);
}

// Noise of standard deviation s in the data b gives a voxel of A^T b a deviation of about
// s sqrt(side A^T 1), with `side` the voxel's and 1 a vector of ones. Lambda is set to that. s
// comes from the rows' second differences (see sum_of_roughness).
double TotalVariationMethod::choose_lambda(const SlabProblem& problem) {
  const MethodSettings& settings = problem.settings;
  if (settings.lambda) return *settings.lambda;
  copy(data_, residual_);
  if (settings.lambda_relative) return *settings.lambda_relative * peak_of_back_projection();
  const Sums<2> own = settings.projection_mask || !settings.weights.empty()
                          ? roughness_beneath(problem.projection_mask, data_)
                          : Sums<2>{{sum_of_roughness(data_), static_cast<double>(data_.size())}};
  const double roughness = holders_.allreduce(own.at[0]);
  const double pixels = std::max(holders_.allreduce(own.at[1]), 1.0);
  fill(residual_, 1);
  apply_mask(problem.projection_mask, residual_);
  const double deviation = std::pow(roughness / pixels / 0.822, 2) / std::sqrt(6.0);
  const double side = std::sqrt(problem.geometry.voxel.x * problem.geometry.voxel.y);
  return deviation * std::sqrt(side * peak_of_back_projection());
}

// A^T A has no negative element, so its largest row sum bounds its eigenvalues.
double TotalVariationMethod::largest_row_sum() {
  const Array<float> sums = domain_.make_vector();
  double largest = 0;
  for (const auto& [op, items, gain] : subsets_) {
    fill(sums, 1);
    op->forward(sums, residual_.part(items));
    op->adjoint(residual_.part(items), sums);
    largest = std::max(largest, gain * domain_.max(sums));
  }
  return largest;
}

double TotalVariationMethod::gradient(const View<const float>& x, const View<float>& result) {
  const auto& [op, items, gain] = subsets_[next_subset_++ % subsets_.size()];
  const View<float> residual = residual_.part(items);
  op->forward(x, residual);
  axpby(-gain, data_.part(items), gain, residual);
  op->adjoint(residual, result);
  return op->range().inner(residual, residual) / gain / gain;
}

}  // namespace ff::tomo
