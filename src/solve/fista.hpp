#pragma once

#include "src/solve/iteration.hpp"
#include "src/solve/normal_equations.hpp"
#include "src/solve/penalties.hpp"

namespace ff {

/// Minimises |A x - y|^2 / 2 + lambda R(x) (Beck and Teboulle, SIAM J. Imaging Sci. 2, 2009).
class Fista final : public IterativeMethod {
 public:
  /// Arrays that it allocates, of the solution's size.
  static constexpr int arrays = 2;

  /// `solution` holds the start. The operator, the penalty and all views must outlive the method.
  Fista(NormalEquations equations, Penalty& penalty, double lambda, View<float> solution);

  /// The residual is that of the point from which the step starts, ahead of the solution.
  double step() override;
  [[nodiscard]] bool converged() const override {
    return bound_ == 0 || equations_.data_squared == 0;
  }

 private:
  NormalEquations equations_;
  Penalty& penalty_;
  double lambda_;
  View<float> solution_;
  double bound_;  ///< on the eigenvalues of A^H A
  Array<float> ahead_;
  Array<float> next_;
  double momentum_ = 1;
};

}  // namespace ff
