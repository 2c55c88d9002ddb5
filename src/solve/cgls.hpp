#pragma once

#include "src/solve/iteration.hpp"
#include "src/solve/linear_operator.hpp"

namespace ff {

/// Conjugate gradients on |b - A x|^2.
///
/// With bounds, unknowns that the gradient pushes against a bound are held fixed, and a step that
/// would cross one is clipped to it, at the cost of a second forward projection. The residual never
/// rises.
class Cgls final : public IterativeMethod {
 public:
  /// Arrays that it allocates, of the domain's size and of the range's.
  static constexpr int domain_arrays = 2;
  static constexpr int range_arrays = 2;

  /// `solution` holds the start. The operator and all views must outlive the method.
  Cgls(LinearOperator<float>& op, const View<const float>& data, View<float> solution,
       Bounds bounds);

  double step() override;
  [[nodiscard]] bool converged() const override { return gradient_squared_ == 0; }
  void visit(State& state) override;

 private:
  double project(const View<const float>& direction);
  void advance(double length, const View<const float>& direction);
  bool bounded_step(double length);
  void next_direction(bool conjugate);

  LinearOperator<float>& op_;
  View<float> solution_;
  Bounds bounds_;
  Array<float> gradient_;
  Array<float> direction_;
  Array<float> residual_;
  Array<float> projected_;
  double gradient_squared_ = 0;
  double own_residual_squared_ = 0;  ///< of this rank's part
};

}  // namespace ff
