#pragma once

#include "src/solve/iteration.hpp"
#include "src/solve/subsets.hpp"

namespace ff {

struct SirtSettings {
  float relaxation = 1;
  float least_row_sum = 0;     ///< data whose row of A sums to no more than this are dropped
  float least_column_sum = 0;  ///< unknowns whose column sums to no more keep their value
  float row_sum_floor = 0;     ///< other rows are weighted as if they summed to at least this
  bool momentum = false;       ///< it takes one more array of the domain
};

/// The simultaneous iterative reconstruction technique for A x = b, with B the operator's adjoint:
///   x <- clamp(x + C B R (b - A x)),
/// where R = 1 / (A 1) holds the inverse sums of A's rows, and C = relaxation / (B 1) of its
/// columns. Over subsets, each takes the place of A, B and b in turn, with C times its gain;
/// B 1 is then at least 4/5 of any subset's column sum times its gain.
class Sirt final : public IterativeMethod {
 public:
  /// Arrays that it allocates, of the domain's size and of the range's.
  static constexpr int domain_arrays = 2;
  static constexpr int range_arrays = 2;

  /// `solution` holds the start. The operators and all views must outlive the method.
  Sirt(Subsets subsets, View<const float> data, View<float> solution, Bounds bounds,
       SirtSettings settings);

  double step() override;
  void visit(State& state) override;

 private:
  Subsets subsets_;
  const Space& domain_;
  View<const float> data_;
  View<float> solution_;
  Bounds bounds_;
  Array<float> row_weights_;
  Array<float> column_weights_;
  Array<float> residual_;
  Array<float> update_;
  Array<float> ahead_;  ///< where the next step starts, if there is momentum
  bool has_momentum_;
  Momentum momentum_;
};

}  // namespace ff
