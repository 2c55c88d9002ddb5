#include "src/solve/cgls.hpp"

namespace ff {

template <class T>
Cgls<T>::Cgls(LinearOperator<T>& op, const View<const T>& data, View<T> solution, Bounds bounds)
    : op_(op),
      solution_(std::move(solution)),
      bounds_(bounds),
      gradient_(op.domain().shape, op.domain().device),
      direction_(op.domain().shape, op.domain().device),
      residual_(op.range().shape, op.range().device),
      projected_(op.range().shape, op.range().device) {
  clamp(bounds_, as_floats(solution_));
  const bool from_zero = op_.domain().inner(as_floats(solution_), as_floats(solution_)) == 0;
  if (!from_zero) op_.forward(solution_, residual_);
  own_residual_squared_ =
      axpby_and_square(1, as_floats(data), from_zero ? 0 : -1, as_floats(residual_));
  next_direction(false);
}

template <class T>
double Cgls<T>::step() {
  const double before = std::sqrt(op_.range().holders.allreduce(own_residual_squared_));
  const double curvature = project(direction_);
  if (curvature == 0) {
    gradient_squared_ = 0;
    return before;
  }
  if (bounds_.any()) {
    const double slope = op_.range().inner(as_floats(residual_), as_floats(projected_));
    next_direction(bounded_step(slope / curvature));
  } else {
    advance(gradient_squared_ / curvature, direction_);
    next_direction(true);
  }
  return before;
}

template <class T>
void Cgls<T>::visit(State& state) {
  state.array("solution", as_floats(solution_), op_.domain());
  state.array("direction", as_floats(direction_), op_.domain());
  state.array("residual", as_floats(residual_), op_.range());
  state.value("gradient squared", gradient_squared_);
  own_residual_squared_ = dot(as_floats(residual_), as_floats(residual_));
}

/// projected = A direction. Returns its squared norm.
template <class T>
double Cgls<T>::project(const View<const T>& direction) {
  op_.forward(direction, projected_);
  return op_.range().inner(as_floats(projected_), as_floats(projected_));
}

/// Moves along the direction that was projected last.
template <class T>
void Cgls<T>::advance(double length, const View<const T>& direction) {
  axpby(static_cast<float>(length), as_floats(direction), 1, as_floats(solution_));
  own_residual_squared_ =
      axpby_and_square(static_cast<float>(-length), as_floats(projected_), 1, as_floats(residual_));
}

/// Heads for clamp(x + length direction), and stops where the residual is least on the way there.
/// Returns whether it got far enough for the direction to be worth keeping.
template <class T>
bool Cgls<T>::bounded_step(double length) {
  const View<T>& bent = gradient_;  // free until the next direction is made
  axpby(static_cast<float>(length), as_floats(direction_), 0, as_floats(bent));
  const Index shortened = limit_step(bounds_, as_floats(solution_), as_floats(bent));
  if (op_.domain().holders.allreduce(static_cast<double>(shortened)) == 0) {
    advance(length, direction_);
    return true;
  }
  const double curvature = project(bent);
  const double slope = op_.range().inner(as_floats(residual_), as_floats(projected_));
  const double share = curvature > 0 ? std::clamp(slope / curvature, 0.0, 1.0) : 0.0;
  advance(share, bent);
  clamp(bounds_, as_floats(solution_));  // rounding may overshoot
  return share > 0.5;
}

template <class T>
void Cgls<T>::next_direction(bool conjugate) {
  const View<float> gradient = as_floats(gradient_);
  const View<float> direction = as_floats(direction_);
  const bool bounded = bounds_.any();
  op_.adjoint(residual_, gradient_);
  if (bounded) drop_blocked(bounds_, as_floats(solution_), gradient);
  const double squared = op_.domain().inner(gradient, gradient);
  axpby(1, gradient, conjugate ? static_cast<float>(squared / gradient_squared_) : 0, direction);
  if (bounded) drop_blocked(bounds_, as_floats(solution_), direction);
  gradient_squared_ = squared;
}

template class Cgls<float>;
template class Cgls<Complex>;

}  // namespace ff
