#include "src/solve/cg.hpp"

namespace ff {

Cg::Cg(const NormalEquations& equations, double lambda, View<float> solution)
    : op_(equations.op),
      right_side_(equations.right_side),
      data_squared_(equations.data_squared),
      lambda_(lambda),
      solution_(std::move(solution)),
      gradient_(op_.space().shape, op_.space().device),
      direction_(op_.space().shape, op_.space().device),
      product_(op_.space().shape, op_.space().device),
      objective_(equations.data_squared),
      gradient_squared_(op_.space().inner(equations.right_side, equations.right_side)),
      negligible_(1e-16 * gradient_squared_) {  // far below float32's rounding of A^H y
  fill(solution_, 0);
  copy(equations.right_side, gradient_);
  copy(equations.right_side, direction_);
}

// One sweep and one allreduce give all the inner products. For that, the next |r - a q|^2 is
// expanded in float64, with r the gradient, q the operator times the direction, and a the step
// length.
double Cg::step() {
  op_.apply(direction_, product_);
  const CgVectors vectors{solution_, gradient_, direction_, product_, static_cast<float>(lambda_)};
  const std::vector<double> sums = op_.space().holders.allreduce_each(cg_products(vectors));
  const double before = std::sqrt(std::max(objective_ - lambda_ * sums[0], 0.0));
  const double squared = sums[1];
  const double curvature = sums[2];
  if (squared == 0 || curvature <= 0) {  // what is left to gain is within the operator's error
    gradient_squared_ = 0;
    return before;
  }
  const double length = static_cast<float>(squared / curvature);
  objective_ -= length * (2 * squared - length * curvature);
  gradient_squared_ = std::max(squared - length * (2 * sums[3] - length * sums[4]), 0.0);
  cg_advance(vectors, static_cast<float>(length), static_cast<float>(gradient_squared_ / squared));
  return before;
}

// The gradient is only ever updated, so a stale one would lead to the old equations' solution.
bool Cg::restart_if_stale() {
  const Space& space = op_.space();
  op_.apply(solution_, product_);
  axpby(static_cast<float>(lambda_), solution_, 1, product_);
  axpby(1, right_side_, -1, product_);
  const double squared = space.inner(product_, product_);
  const double difference =
      squared - 2 * space.inner(product_, gradient_) + space.inner(gradient_, gradient_);
  if (difference <= 1e-8 * space.inner(right_side_, right_side_)) return false;
  copy(product_, gradient_);
  copy(product_, direction_);
  gradient_squared_ = squared;
  objective_ =
      data_squared_ - space.inner(solution_, right_side_) - space.inner(solution_, gradient_);
  return true;
}

void Cg::visit(State& state) {
  state.array("solution", solution_, op_.space());
  state.array("gradient", gradient_, op_.space());
  state.array("direction", direction_, op_.space());
  state.value("objective", objective_);
  state.value("gradient squared", gradient_squared_);
}

}  // namespace ff
