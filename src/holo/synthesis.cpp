#include "src/holo/synthesis.hpp"

#include "kernels/core/fft.hpp"
#include "kernels/holo/transfer_series.hpp"

namespace ff::holo {
namespace {

/// A smooth plane that can stand in for one whose sides would be slow to transform.
std::optional<Shape> plane_for_series(const Optics& optics) {
  constexpr Index quick_prime = 17;  // the GPU has a stage for one such factor
  Shape plane = optics.plane_to_hologram();
  if (std::max(rough_part(plane[0]), rough_part(plane[1])) <= quick_prime) return std::nullopt;
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    if (!series_terms(optics.to_hologram(channel))) return std::nullopt;
  }
  for (Index& side : plane) side = is_smooth(side) ? side : smooth_length(side, 16);
  return plane;
}

}  // namespace

Synthesis::Synthesis(Optics optics, Device device) : optics_(std::move(optics)) {
  for (Index channel = 0; channel < optics_.channels(); ++channel) {
    const HogelMatrix down = optics_.hogel_matrix(Axis::down, channel);
    const HogelMatrix across = optics_.hogel_matrix(Axis::across, channel);
    forward_.emplace_back(down, across, device);
    adjoint_.emplace_back(down.adjoint(), across.adjoint(), device);
  }
  if (optics_.distance == 0) return;
  const std::optional<Shape> moved = plane_for_series(optics_);
  by_series_ = moved.has_value();
  propagator_ =
      plan_propagator(optics_.hogels.plane(), moved.value_or(optics_.plane_to_hologram()), device);
}

void Synthesis::make(const Rays& rays, Index channel, const View<Complex>& field) {
  forward_.at(channel).apply(rays, field);
  propagate(channel, false, field);
}

void Synthesis::forward(Index channel, const View<Complex>& plane) {
  forward_.at(channel).apply(optics_.hogels, plane);
  propagate(channel, false, plane);
}

void Synthesis::adjoint(Index channel, const View<Complex>& plane) {
  propagate(channel, true, plane);
  adjoint_.at(channel).apply(optics_.hogels, plane);
}

void Synthesis::propagate(Index channel, bool back, const View<Complex>& plane) {
  if (!propagator_) return;
  Transfer transfer = optics_.to_hologram(channel);
  if (back) transfer.distance = -transfer.distance;  // which conjugates T
  propagator_->take(plane);
  if (!by_series_) return propagator_->give(transfer, plane);
  Array<Cx>& series = series_[{channel, back}];
  if (!series.given()) series = propagator_->series_of(transfer, optics_.plane_to_hologram());
  propagator_->give_by_series(series, plane);
}

Index Synthesis::bytes(const Optics& optics) {
  if (optics.distance == 0) return 0;
  const std::optional<Shape> moved = plane_for_series(optics);
  if (!moved) return Propagator::bytes(optics.hogels.plane(), optics.plane_to_hologram());
  Index terms = 0;
  for (Index channel = 0; channel < optics.channels(); ++channel) {
    terms += series_terms(optics.to_hologram(channel)).value_or(0);
  }
  return Propagator::bytes(optics.hogels.plane(), *moved) +
         2 * terms * (moved->at(0) + moved->at(1)) * Index{sizeof(Cx)};
}

}  // namespace ff::holo
