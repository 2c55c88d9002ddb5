#pragma once

#include "src/solve/linear_operator.hpp"

namespace ff {

/// diag(data mask) A diag(solution mask). A mask holds 1 to keep and 0 to drop, and may be absent;
/// the data's may also weigh. So a solver leaves a dropped unknown at its start value, and that
/// unknown adds nothing to the data.
class MaskedOperator final : public LinearOperator<float> {
 public:
  /// Arrays that it allocates for each mask that is given, of that mask's size.
  static constexpr int arrays = 1;

  /// The operator and the masks must outlive this, as must a `sibling`, whose array for the
  /// solution it uses.
  MaskedOperator(LinearOperator<float>& op, View<const float> solution_mask,
                 View<const float> data_mask, const MaskedOperator* sibling = nullptr);

 private:
  void do_forward(const View<const float>& x, const View<float>& y) override;
  void do_adjoint(const View<const float>& y, const View<float>& x) override;

  LinearOperator<float>& op_;
  View<const float> solution_mask_;
  View<const float> data_mask_;
  Array<float> own_room_;
  View<float> masked_solution_;
  Array<float> masked_data_;
};

}  // namespace ff
