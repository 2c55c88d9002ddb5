#include "src/tomo/total_variation.hpp"

#include "kernels/tomo/prepare/frame_corrections.hpp"

namespace ff::tomo {

TotalVariationMethod::TotalVariationMethod(LinearOperator<float>& op, View<const float> data,
                                           const View<float>& solution, Constraints constraints,
                                           Weight weight, const Geometry& geometry)
    : op_(op),
      data_(std::move(data)),
      constraints_(std::move(constraints)),
      volume_(op.domain().shape, op.domain().device),
      residual_(op.range().shape, op.range().device),
      lambda_(choose_lambda(weight, geometry)),
      penalty_({{solution.extent(0), solution.extent(1), solution.extent(2)}, 1, false},
               solution.device(), constraints_.solution_mask, constraints_.bounds),
      fista_([this](const View<const float>& x,
                    const View<float>& result) { return gradient(x, result); },
             largest_row_sum(), penalty_, lambda_, solution) {}

double TotalVariationMethod::peak_of_back_projection() {
  apply_mask(constraints_.data_mask, residual_);
  op_.adjoint(residual_, volume_);
  apply_mask(constraints_.solution_mask, volume_);
  float peak = 0;
  for (const Range slice : split_range({0, volume_.extent(0)}, 1)) {
    for (const float value : download(volume_.part(slice))) peak = std::max(peak, std::abs(value));
  }
  return peak;
}

// Noise of deviation s reaches a voxel of A' b with about s sqrt(side A' 1), and the penalty must
// match that.
double TotalVariationMethod::choose_lambda(Weight weight, const Geometry& geometry) {
  if (weight.absolute) return *weight.absolute;
  copy(data_, residual_);
  if (weight.relative) return *weight.relative * peak_of_back_projection();
  apply_mask(constraints_.data_mask, residual_);
  const double roughness = op_.range().holders.allreduce(sum_of_roughness(residual_));
  fill(residual_, 1);
  apply_mask(constraints_.data_mask, residual_);
  const double pixels = std::max(op_.range().inner(residual_, residual_), 1.0);
  const double deviation = std::pow(roughness / pixels / 0.822, 2) / std::sqrt(6.0);
  const double side = std::sqrt(geometry.voxel.x * geometry.voxel.y);
  return deviation * std::sqrt(side * peak_of_back_projection());
}

// A' A has no negative element, so no eigenvalue is above this.
double TotalVariationMethod::largest_row_sum() {
  fill(volume_, 1);
  apply_mask(constraints_.solution_mask, volume_);
  op_.forward(volume_, residual_);
  return peak_of_back_projection();
}

double TotalVariationMethod::gradient(const View<const float>& x, const View<float>& result) {
  copy(x, volume_);
  apply_mask(constraints_.solution_mask, volume_);
  op_.forward(volume_, residual_);
  axpby(-1, data_, 1, residual_);
  apply_mask(constraints_.data_mask, residual_);
  op_.adjoint(residual_, result);
  apply_mask(constraints_.solution_mask, result);
  return op_.range().inner(residual_, residual_);
}

}  // namespace ff::tomo
