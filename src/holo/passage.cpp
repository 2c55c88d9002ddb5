#include "src/holo/passage.hpp"

#include "kernels/fft/fft.hpp"
#include "kernels/holo/transfer_series.hpp"

namespace ff::holo {
namespace {

struct Padding {
  Shape plane;
  /// The number of terms in all channels' series, if the transfer function is moved to this plane
  /// from the mode's own; otherwise 0.
  Index terms = 0;
};

/// Chooses the padded plane. If the mode's own has sides with large prime factors, which are slow
/// to transform, one with small factors stands in for it where a series allows.
Padding padding_for(const Optics& optics) {
  constexpr Index quick_prime = 17;  // the GPU has a stage for one such factor
  Padding padding{optics.plane_to_hologram()};
  if (std::max(rough_part(padding.plane[0]), rough_part(padding.plane[1])) <= quick_prime)
    return padding;
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    const std::optional<int> terms = series_terms(optics.to_hologram(channel));
    if (!terms) return {padding.plane};
    padding.terms += *terms;
  }
  for (Index& side : padding.plane) side = is_smooth(side) ? side : smooth_length(side, 16);
  return padding;
}

}  // namespace

Passage::Passage(Optics optics, Device device) : optics_(std::move(optics)) {
  if (optics_.distance == 0) return;
  const auto [plane, terms] = padding_for(optics_);
  by_series_ = terms > 0;
  propagator_ = plan_propagator(optics_.plane(), plane, device);
}

void Passage::propagate(Index channel, bool back, const View<Complex>& field) {
  if (!propagator_) return;
  Transfer transfer = optics_.to_hologram(channel);
  if (back) transfer.distance = -transfer.distance;  // which conjugates T
  propagator_->take(field);
  if (!by_series_) return propagator_->give(transfer, field);
  Array<Cx>& series = series_[{channel, back}];
  if (!series.given()) series = propagator_->series_of(transfer, optics_.plane_to_hologram());
  propagator_->give_by_series(series, field);
}

Index Passage::bytes(const Optics& optics) {
  if (optics.distance == 0) return 0;
  const auto [plane, terms] = padding_for(optics);
  return Propagator::bytes(optics.plane(), plane) +
         2 * terms * (plane[0] + plane[1]) * Index{sizeof(Cx)};
}

}  // namespace ff::holo
