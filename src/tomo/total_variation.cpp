#include "src/tomo/total_variation.hpp"

#include "kernels/tomo/prepare/frame_corrections.hpp"

namespace ff::tomo {

TotalVariationMethod::TotalVariationMethod(MaskedOperator& op, View<const float> data,
                                           const View<float>& solution, Bounds bounds,
                                           Weight weight, const Geometry& geometry)
    : op_(op),
      data_(std::move(data)),
      residual_(op.range().make_vector()),
      lambda_(choose_lambda(weight, geometry)),
      penalty_(
          op.domain(),
          {.axes = {0, 1, 2}, .periodic = false, .mask = op.solution_mask(), .bounds = bounds}),
      fista_(op.domain(), std::bind_front(&TotalVariationMethod::gradient, this), largest_row_sum(),
             penalty_, lambda_, solution) {}

double TotalVariationMethod::peak_of_back_projection() {
  const Array<float> volume = op_.domain().make_vector();
  op_.adjoint(residual_, volume);
  return op_.domain().max(volume);
}

// Noise of standard deviation s in the data b gives a voxel of A^T b a deviation of about
// s sqrt(side A^T 1), with `side` the voxel's and 1 a vector of ones. Lambda is set to that. s
// comes from the rows' second differences (see sum_of_roughness).
double TotalVariationMethod::choose_lambda(Weight weight, const Geometry& geometry) {
  if (weight.absolute) return *weight.absolute;
  copy(data_, residual_);
  if (weight.relative) return *weight.relative * peak_of_back_projection();
  const double roughness = op_.range().holders.allreduce(sum_of_roughness(residual_));
  fill(residual_, 1);
  apply_mask(op_.data_mask(), residual_);
  const double pixels = std::max(op_.range().inner(residual_, residual_), 1.0);
  const double deviation = std::pow(roughness / pixels / 0.822, 2) / std::sqrt(6.0);
  const double side = std::sqrt(geometry.voxel.x * geometry.voxel.y);
  return deviation * std::sqrt(side * peak_of_back_projection());
}

// A^T A has no negative element, so its largest row sum bounds its eigenvalues.
double TotalVariationMethod::largest_row_sum() {
  {
    const Array<float> ones = op_.domain().make_vector();
    fill(ones, 1);
    op_.forward(ones, residual_);
  }
  return peak_of_back_projection();
}

double TotalVariationMethod::gradient(const View<const float>& x, const View<float>& result) {
  op_.forward(x, residual_);
  axpby(-1, data_, 1, residual_);
  op_.adjoint(residual_, result);
  return op_.range().inner(residual_, residual_);
}

}  // namespace ff::tomo
