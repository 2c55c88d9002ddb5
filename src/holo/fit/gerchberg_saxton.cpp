#include "src/holo/fit/gerchberg_saxton.hpp"

#include "kernels/holo/pixels.hpp"

namespace ff::holo {

GerchbergSaxton::GerchbergSaxton(Objective& objective, const View<Complex>& fields,
                                 Communicator ranks)
    : objective_(objective), fields_(fields), ranks_(std::move(ranks)) {}

double GerchbergSaxton::step() {
  keep_phase(fields_, 1, fields_);
  return objective_
      .descend(fields_,
               [&](const Objective::Slope& slope) {
                 if (slope.curvature == 0) return;
                 axpby(static_cast<float>(-1 / slope.curvature), as_floats(slope.gradients), 1,
                       as_floats(fields_.part(slope.planes)));
               })
      .relative_error();
}

void GerchbergSaxton::visit(State& state) {
  visit_planes(state, fields_, ranks_);
}

}  // namespace ff::holo
