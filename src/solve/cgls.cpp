#include "src/solve/cgls.hpp"

namespace ff {

Cgls::Cgls(LinearOperator<float>& op, const View<const float>& data, View<float> solution,
           Bounds bounds)
    : op_(op),
      solution_(std::move(solution)),
      bounds_(bounds),
      gradient_(op.domain().shape, op.domain().device),
      direction_(op.domain().shape, op.domain().device),
      residual_(op.range().shape, op.range().device),
      projected_(op.range().shape, op.range().device) {
  clamp(bounds_, solution_);
  const bool from_zero = op_.domain().inner(solution_, solution_) == 0;
  if (!from_zero) op_.forward(solution_, residual_);
  own_residual_squared_ = axpby_and_square(1, data, from_zero ? 0 : -1, residual_);
  next_direction(false);
}

double Cgls::step() {
  const double before = std::sqrt(op_.range().holders.allreduce(own_residual_squared_));
  const double curvature = project(direction_);
  if (curvature == 0) {
    gradient_squared_ = 0;
    return before;
  }
  if (bounds_.any()) {
    const double slope = op_.range().inner(residual_, projected_);
    next_direction(bounded_step(slope / curvature));
  } else {
    advance(gradient_squared_ / curvature, direction_);
    next_direction(true);
  }
  return before;
}

void Cgls::visit(State& state) {
  state.array("solution", solution_, op_.domain());
  state.array("direction", direction_, op_.domain());
  state.array("residual", residual_, op_.range());
  state.value("gradient squared", gradient_squared_);
  own_residual_squared_ = dot(residual_, residual_);
}

/// projected = A direction. Returns its squared norm.
double Cgls::project(const View<const float>& direction) {
  op_.forward(direction, projected_);
  return op_.range().inner(projected_, projected_);
}

/// Moves along the direction that was projected last.
void Cgls::advance(double length, const View<const float>& direction) {
  axpby(static_cast<float>(length), direction, 1, solution_);
  own_residual_squared_ = axpby_and_square(static_cast<float>(-length), projected_, 1, residual_);
}

/// Heads for clamp(x + length direction), and stops where the residual is least on the way there.
/// Returns whether it got far enough for the direction to be worth keeping.
bool Cgls::bounded_step(double length) {
  const View<float>& bent = gradient_;  // free until the next direction is made
  axpby(static_cast<float>(length), direction_, 0, bent);
  const Index shortened = limit_step(bounds_, solution_, bent);
  if (op_.domain().holders.allreduce(static_cast<double>(shortened)) == 0) {
    advance(length, direction_);
    return true;
  }
  const double curvature = project(bent);
  const double slope = op_.range().inner(residual_, projected_);
  const double share = curvature > 0 ? std::clamp(slope / curvature, 0.0, 1.0) : 0.0;
  advance(share, bent);
  clamp(bounds_, solution_);  // rounding may overshoot
  return share > 0.5;
}

void Cgls::next_direction(bool conjugate) {
  const bool bounded = bounds_.any();
  op_.adjoint(residual_, gradient_);
  if (bounded) drop_blocked(bounds_, solution_, gradient_);
  const double squared = op_.domain().inner(gradient_, gradient_);
  axpby(1, gradient_, conjugate ? static_cast<float>(squared / gradient_squared_) : 0, direction_);
  if (bounded) drop_blocked(bounds_, solution_, direction_);
  gradient_squared_ = squared;
}

}  // namespace ff
