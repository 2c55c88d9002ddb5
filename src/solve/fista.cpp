#include "src/solve/fista.hpp"

#include "kernels/solve/fista_steps.hpp"

namespace ff {

Fista::Fista(Space space, Gradient gradient, double lipschitz, Penalty& penalty, double lambda,
             View<float> solution, Passes passes)
    : space_(std::move(space)),
      gradient_(std::move(gradient)),
      penalty_(penalty),
      lambda_(lambda),
      solution_(std::move(solution)),
      lipschitz_(lipschitz),
      extrapolated_(solution_.shape(), solution_.device()),
      next_(solution_.shape(), solution_.device()),
      gains_(std::move(passes.gains)),
      momentum_(passes.momentum) {
  copy(solution_, extrapolated_);
}

Fista::Fista(const NormalEquations& equations, Penalty& penalty, double lambda,
             View<float> solution)
    : Fista(equations, equations.data_squared == 0 ? 0 : largest_eigenvalue(equations.op), 0,
            penalty, lambda, std::move(solution)) {}

Fista::Fista(const NormalEquations& equations, double largest, double ridge, Penalty& penalty,
             double lambda, View<float> solution)
    : Fista(
          equations.op.space(),
          [equations, ridge](const View<const float>& x, const View<float>& gradient) {
            equations.op.apply(x, gradient);
            return equations.data_squared +
                   equations.op.space().holders.allreduce(finish_gradient(
                       x, equations.right_side, static_cast<float>(ridge), gradient));
          },
          equations.data_squared == 0 ? 0 : 1.05 * largest + ridge, penalty, lambda,
          std::move(solution)) {}

double Fista::step() {
  double squared = 0;
  for (const double gain : gains_) {
    const double own = gradient_(extrapolated_, next_);
    squared += own;
    axpby(1, extrapolated_, static_cast<float>(-1 / lipschitz_), next_);
    penalty_.prox(static_cast<float>(lambda_ / lipschitz_), next_);

    extrapolate(next_, momentum_.next_lead(), solution_, extrapolated_);
    if (gains_.size() > 1 && momentum_.after_subset(gain * own)) copy(solution_, extrapolated_);
  }
  if (gains_.size() > 1 && momentum_.after_pass(squared)) copy(solution_, extrapolated_);
  return std::sqrt(std::max(squared, 0.0));
}

void Fista::visit(State& state) {
  state.array("solution", solution_, space_);
  state.array("ahead", extrapolated_, space_);
  state.value("momentum", momentum_.q);
  if (gains_.size() > 1) momentum_.visit_guard(state);
  state.value("bound", lipschitz_);
  state.value("lambda", lambda_);
  penalty_.visit(state);
}

}  // namespace ff
