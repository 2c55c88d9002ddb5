#include "src/solve/sirt.hpp"

namespace ff {

Sirt::Sirt(LinearOperator<float>& op, View<const float> data, View<float> solution,
           Constraints constraints, SirtSettings settings)
    : op_(op),
      data_(std::move(data)),
      solution_(std::move(solution)),
      constraints_(std::move(constraints)),
      row_weights_(op.range().shape, op.range().device),
      column_weights_(op.domain().shape, op.domain().device),
      residual_(op.range().shape, op.range().device),
      update_(op.domain().shape, op.domain().device) {
  fill(update_, 1);
  apply_mask(constraints_.solution_mask, update_);
  op_.forward(update_, row_weights_);
  invert_above(settings.least_row_sum, 1, row_weights_);
  apply_mask(constraints_.data_mask, row_weights_);

  fill(residual_, 1);
  apply_mask(constraints_.data_mask, residual_);
  op_.adjoint(residual_, column_weights_);
  invert_above(settings.least_column_sum, settings.relaxation, column_weights_);
  apply_mask(constraints_.solution_mask, column_weights_);
}

double Sirt::step() {
  const bool masked = constraints_.solution_mask.given();
  if (masked) {
    copy(solution_, update_);
    apply_mask(constraints_.solution_mask, update_);
  }
  op_.forward(masked ? update_ : solution_, residual_);
  const double squared =
      op_.range().holders.allreduce(weigh_residual(data_, row_weights_, residual_));
  op_.adjoint(residual_, update_);
  add_weighted(column_weights_, update_, constraints_.bounds, solution_);
  return std::sqrt(squared);
}

}  // namespace ff
