#include "src/solve/sirt.hpp"

namespace ff {

Sirt::Sirt(LinearOperator<float>& op, View<const float> data, View<float> solution, Bounds bounds,
           SirtSettings settings)
    : op_(op),
      data_(std::move(data)),
      solution_(std::move(solution)),
      bounds_(bounds),
      row_weights_(op.range().shape, op.range().device),
      column_weights_(op.domain().shape, op.domain().device),
      residual_(op.range().shape, op.range().device),
      update_(op.domain().shape, op.domain().device) {
  fill(update_, 1);
  op_.forward(update_, row_weights_);
  invert_above(settings.least_row_sum, 1, row_weights_);

  if (settings.row_sum_floor > 0) clamp({0, 1 / settings.row_sum_floor}, row_weights_);
  fill(residual_, 1);
  op_.adjoint(residual_, column_weights_);
  invert_above(settings.least_column_sum, settings.relaxation, column_weights_);
}

double Sirt::step() {
  op_.forward(solution_, residual_);
  const double squared =
      op_.range().holders.allreduce(weigh_residual(data_, row_weights_, residual_));
  op_.adjoint(residual_, update_);
  add_weighted(column_weights_, update_, bounds_, solution_);
  return std::sqrt(squared);
}

}  // namespace ff
