#pragma once

#include "src/solve/iteration.hpp"
#include "src/solve/normal_equations.hpp"

namespace ff {

/// Conjugate gradients on (A^H A + lambda I) x = A^H y, from x = 0.
class Cg final : public IterativeMethod {
 public:
  /// Arrays that it allocates, of the solution's size.
  static constexpr int arrays = 3;

  /// The equations' operator and right side, and the solution, must outlive the method.
  Cg(const NormalEquations& equations, double lambda, View<float> solution);

  double step() override;
  [[nodiscard]] bool converged() const override { return gradient_squared_ <= negligible_; }
  void visit(State& state) override;
  bool restart_if_stale() override;

 private:
  NormalOperator& op_;
  View<const float> right_side_;
  double data_squared_;
  double lambda_;
  View<float> solution_;
  Array<float> gradient_;
  Array<float> direction_;
  Array<float> product_;
  double objective_;  ///< |A x - y|^2 + lambda |x|^2
  double gradient_squared_;
  double negligible_;
};

}  // namespace ff
