#include "src/solve/fista.hpp"

namespace ff {

Fista::Fista(NormalEquations equations, Penalty& penalty, double lambda, View<float> solution)
    : equations_(std::move(equations)),
      penalty_(penalty),
      lambda_(lambda),
      solution_(std::move(solution)),
      bound_(1.05 * largest_eigenvalue(equations_.op)),
      ahead_(solution_.shape(), solution_.device()),
      next_(solution_.shape(), solution_.device()) {
  copy(solution_, ahead_);
}

double Fista::step() {
  const Space& space = equations_.op.space();
  equations_.op.apply(ahead_, next_);
  combine(-1, equations_.right_side, 1, next_);
  const double squared = equations_.data_squared + space.inner(ahead_, next_) -
                         space.inner(ahead_, equations_.right_side);
  combine(1, ahead_, static_cast<float>(-1 / bound_), next_);
  penalty_.shrink(static_cast<float>(lambda_ / bound_), next_);

  const double momentum = (1 + std::sqrt(1 + 4 * momentum_ * momentum_)) / 2;
  const auto lead = static_cast<float>((momentum_ - 1) / momentum);
  momentum_ = momentum;
  copy(next_, ahead_);
  combine(-lead, solution_, 1 + lead, ahead_);
  copy(next_, solution_);
  return std::sqrt(std::max(squared, 0.0));
}

}  // namespace ff
