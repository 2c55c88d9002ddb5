#include "src/holo/synthesis.hpp"

#include "kernels/holo/pixels.hpp"

namespace ff::holo {

Synthesis::Synthesis(Optics optics, Device device)
    : optics_(std::move(optics)), device_(device), passage_(optics_, device) {
  if (optics_.plane() != optics_.hogels.plane())
    picture_ = Array<Complex>(optics_.hogels.plane(), device);
  for (Index channel = 0; channel < optics_.channels(); ++channel) {
    const HogelMatrix down = optics_.hogel_matrix(Axis::down, channel);
    const HogelMatrix across = optics_.hogel_matrix(Axis::across, channel);
    forward_.emplace_back(down, across, device);
    adjoint_.emplace_back(down.adjoint(), across.adjoint(), device);
  }
}

void Synthesis::make(const Rays& rays, Index channel, const View<Complex>& field) {
  forward_.at(channel).apply(rays, picture_.given() ? picture_ : field);
  if (picture_.given())
    embed(picture_, optics_.picture_start(Axis::down), optics_.picture_start(Axis::across), field);
  passage_.propagate(channel, false, field);
}

void Synthesis::forward(Index channel, const View<Complex>& plane) {
  forward_.at(channel).apply(optics_.hogels, plane);
  passage_.propagate(channel, false, plane);
}

void Synthesis::adjoint(Index channel, const View<Complex>& plane) {
  passage_.propagate(channel, true, plane);
  adjoint_.at(channel).apply(optics_.hogels, plane);
}

Index Synthesis::bytes(const Optics& optics) {
  const Shape picture = optics.hogels.plane();
  return Passage::bytes(optics) +
         (picture == optics.plane() ? 0 : element_count(picture) * Index{sizeof(Complex)});
}

SynthesisOperator::SynthesisOperator(Synthesis& synthesis, Index channel)
    : LinearOperator({synthesis.optics().hogels.plane(), synthesis.device(), Communicator::self()},
                     {synthesis.optics().hogels.plane(), synthesis.device(), Communicator::self()}),
      synthesis_(synthesis),
      channel_(channel) {}

void SynthesisOperator::do_forward(const View<const Complex>& rays, const View<Complex>& field) {
  if (rays.data() != field.data()) copy(rays, field);
  synthesis_.forward(channel_, field);
}

void SynthesisOperator::do_adjoint(const View<const Complex>& field, const View<Complex>& rays) {
  if (rays.data() != field.data()) copy(field, rays);
  synthesis_.adjoint(channel_, rays);
}

}  // namespace ff::holo
