#include "src/solve/masked_operator.hpp"

namespace ff {
namespace {

/// The vector itself where there is no mask.
View<const float> masked(const View<const float>& mask, const View<const float>& vector,
                         const View<float>& room) {
  if (!mask.given()) return vector;
  copy(vector, room);
  apply_mask(mask, room);
  return room;
}

}  // namespace

MaskedOperator::MaskedOperator(LinearOperator<float>& op, View<const float> solution_mask,
                               View<const float> data_mask, const MaskedOperator* sibling)
    : LinearOperator(op.domain(), op.range()),
      op_(op),
      solution_mask_(std::move(solution_mask)),
      data_mask_(std::move(data_mask)) {
  if (solution_mask_.given() && sibling == nullptr) own_room_ = domain().make_vector();
  masked_solution_ = sibling != nullptr ? sibling->masked_solution_ : View<float>(own_room_);
  if (data_mask_.given()) masked_data_ = range().make_vector();
}

void MaskedOperator::do_forward(const View<const float>& x, const View<float>& y) {
  op_.forward(masked(solution_mask_, x, masked_solution_), y);
  apply_mask(data_mask_, y);
}

void MaskedOperator::do_adjoint(const View<const float>& y, const View<float>& x) {
  op_.adjoint(masked(data_mask_, y, masked_data_), x);
  apply_mask(solution_mask_, x);
}

}  // namespace ff
