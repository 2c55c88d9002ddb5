#pragma once

#include "src/solve/iteration.hpp"
#include "src/solve/linear_operator.hpp"

namespace ff {

struct SirtSettings {
  float relaxation = 1;
  float least_row_sum = 0;     ///< data whose row of A sums to no more than this are dropped
  float least_column_sum = 0;  ///< unknowns whose column sums to no more keep their value
  float row_sum_floor = 0;     ///< other rows are weighted as if they summed to at least this
};

/// The simultaneous iterative reconstruction technique for A x = b, with B the operator's adjoint:
///   x <- clamp(x + C B R (b - A x)),
/// where R = 1 / (A 1) holds the inverse sums of A's rows, and C = relaxation / (B 1) of its
/// columns.
class Sirt final : public IterativeMethod {
 public:
  /// Arrays that it allocates, of the domain's size and of the range's.
  static constexpr int domain_arrays = 2;
  static constexpr int range_arrays = 2;

  /// `solution` holds the start. The operator and all views must outlive the method.
  Sirt(LinearOperator<float>& op, View<const float> data, View<float> solution, Bounds bounds,
       SirtSettings settings);

  double step() override;
  void visit(State& state) override { state.array("solution", solution_, op_.domain()); }

 private:
  LinearOperator<float>& op_;
  View<const float> data_;
  View<float> solution_;
  Bounds bounds_;
  Array<float> row_weights_;
  Array<float> column_weights_;
  Array<float> residual_;
  Array<float> update_;
};

}  // namespace ff
