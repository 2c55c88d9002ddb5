#include "src/solve/sirt.hpp"

namespace ff {

Sirt::Sirt(Subsets subsets, View<const float> data, View<float> solution, Bounds bounds,
           SirtSettings settings)
    : subsets_(std::move(subsets)),
      domain_(subsets_.front().op->domain()),
      data_(std::move(data)),
      solution_(std::move(solution)),
      bounds_(bounds),
      row_weights_(data_.shape(), domain_.device),
      column_weights_(domain_.make_vector()),
      residual_(data_.shape(), domain_.device),
      update_(domain_.make_vector()),
      ahead_(settings.momentum ? domain_.make_vector() : Array<float>()),
      has_momentum_(settings.momentum),
      momentum_(settings.momentum) {
  fill(update_, 1);
  for (const Subset& subset : subsets_)
    subset.op->forward(update_, row_weights_.part(subset.items));
  invert_above(settings.least_row_sum, 1, row_weights_);

  if (settings.row_sum_floor > 0) clamp({0, 1 / settings.row_sum_floor}, row_weights_);
  fill(residual_, 1);
  adjoint_of_all(subsets_, residual_, column_weights_, update_);
  // An unknown that few data see, as at a helix's ends, would take a subset's gain as its
  // relaxation. So its column counts as at least 4/5 of what any subset makes it.
  if (subsets_.size() > 1) {
    for (const auto& [op, items, gain] : subsets_) {
      op->adjoint(residual_.part(items), update_);
      axpby(-1, column_weights_, 0.8F * gain, update_);
      clamp({.lower = 0}, update_);
      axpby(1, update_, 1, column_weights_);
    }
  }
  invert_above(settings.least_column_sum, settings.relaxation, column_weights_);
  if (settings.momentum) copy(solution_, ahead_);
}

double Sirt::step() {
  const View<float> start = has_momentum_ ? View<float>(ahead_) : solution_;
  double squares = 0;
  double misfit = 0;
  for (const auto& [op, items, gain] : subsets_) {
    const View<float> residual = residual_.part(items);
    op->forward(start, residual);
    const Sums<2> own = weigh_residual(data_.part(items), row_weights_.part(items), residual);
    const std::vector<double> all =
        op->range().holders.allreduce_each(std::vector{own.at[0], own.at[1]});
    squares += all[0];
    misfit += all[1];
    op->adjoint(residual, update_);
    add_weighted(gain, column_weights_, update_, bounds_, momentum_.next_lead(), solution_, start);
    if (momentum_.after_subset(gain * all[1])) copy(solution_, ahead_);
  }
  if (momentum_.after_pass(misfit)) copy(solution_, ahead_);
  return std::sqrt(squares);
}

void Sirt::visit(State& state) {
  state.array("solution", solution_, domain_);
  if (!has_momentum_) return;
  state.array("ahead", ahead_, domain_);
  state.value("momentum", momentum_.q);
  momentum_.visit_guard(state);
}

}  // namespace ff
