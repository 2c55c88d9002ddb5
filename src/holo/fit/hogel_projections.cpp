#include "src/holo/fit/hogel_projections.hpp"

#include "kernels/holo/pixels.hpp"

namespace ff::holo {

HogelProjections::HogelProjections(Synthesis& synthesis, const ViewSamples& views,
                                   const Share& share, const View<Complex>& fields,
                                   Communicator ranks)
    : synthesis_(synthesis),
      share_(share),
      fields_(fields),
      ranks_(std::move(ranks)),
      amplitudes_({share.channels().size(), fields.extent(1), fields.extent(2)}, fields.device()) {
  for (Index own = 0; own < amplitudes_.extent(0); ++own) {
    arrange_rays(views.rays(share.channels().begin + own), plane_of(amplitudes_, own));
    amplitude_powers_.push_back(mean_power(plane_of(amplitudes_, own)));
  }
  for (Index own = 0; own < share.size(); ++own) {
    const View<Complex> field = plane_of(fields, own);
    moduli_.push_back(static_cast<float>(std::sqrt(mean_power(field))));
    keep_phase(field, moduli_.back(), field);
  }
}

double HogelProjections::step() {
  double misfit = 0;
  double wanted = 0;
  for (Index own = 0; own < share_.size(); ++own) {
    const Index channel = share_.channel(own);
    const Index own_channel = channel - share_.channels().begin;
    const View<Complex> plane = plane_of(fields_, own);
    SynthesisOperator synthesis(synthesis_, channel);
    synthesis.adjoint(plane, plane);
    const double power = mean_power(plane);
    const double overlap = impose_moduli(plane_of(amplitudes_, own_channel), plane) /
                           static_cast<double>(plane.size());
    synthesis.forward(plane, plane);
    keep_phase(plane, moduli_[own], plane);
    // The least mean of (c |S| - a)^2 over all scales c, where S = G^H U.
    misfit += amplitude_powers_[own_channel] - (power > 0 ? overlap * overlap / power : 0);
    wanted += amplitude_powers_[own_channel];
  }
  const std::vector<double> totals = ranks_.allreduce_each({misfit, wanted});
  return totals[1] > 0 ? std::sqrt(std::max(totals[0], 0.0) / totals[1]) : 0;
}

void HogelProjections::visit(State& state) {
  visit_planes(state, fields_, ranks_);
  state.array("moduli", view_of(moduli_), Space::stacked({share_.size()}, Device::cpu, ranks_));
}

}  // namespace ff::holo
