#include "src/holo/synthesis.hpp"

namespace ff::holo {
namespace {

HogelMatrix matrix_on(Device device, const Optics& optics, Axis axis, Index channel, bool adjoint) {
  const std::vector<std::complex<double>> exact = optics.hogel_matrix(axis, channel);
  const int size = optics.views(axis);
  std::vector<Complex> entries(exact.size());
  for (Index i = 0; i < std::ssize(exact); ++i) {
    entries[i] = adjoint ? std::conj(exact[i % size * size + i / size]) : exact[i];
  }
  return {entries, size, device};
}

HogelMatrix identity_on(Device device, int size) {
  std::vector<Complex> entries(Index{size} * size);
  for (Index i = 0; i < size; ++i) entries[i * size + i] = 1;
  return {entries, size, device};
}

}  // namespace

Synthesis::Synthesis(Optics optics, Device device) : optics_(std::move(optics)) {
  for (Index channel = 0; channel < optics_.channels(); ++channel) {
    for (const bool adjoint : {false, true}) {
      (adjoint ? adjoint_ : forward_)
          .push_back({matrix_on(device, optics_, Axis::down, channel, adjoint),
                      matrix_on(device, optics_, Axis::across, channel, adjoint)});
    }
  }
  if (optics_.distance == 0) return;
  propagator_ = plan_propagator(optics_.hogels.plane(), optics_.plane_to_hologram(), device);
}

void Synthesis::make(const Rays& rays, Index channel, const View<Complex>& field) {
  transform_hogels(rays, forward_.at(channel), field);
  propagate(optics_.to_hologram(channel), field);
}

void Synthesis::forward(Index channel, const View<Complex>& plane) {
  transform_hogels(optics_.hogels, plane, forward_.at(channel), plane);
  propagate(optics_.to_hologram(channel), plane);
}

void Synthesis::adjoint(Index channel, const View<Complex>& plane) {
  Transfer back = optics_.to_hologram(channel);
  back.distance = -back.distance;  // which conjugates T
  propagate(back, plane);
  transform_hogels(optics_.hogels, plane, adjoint_.at(channel), plane);
}

void Synthesis::propagate(const Transfer& transfer, const View<Complex>& plane) {
  if (!propagator_) return;
  propagator_->take(plane);
  propagator_->give(transfer, plane);
}

Index Synthesis::bytes(const Optics& optics) {
  if (optics.distance == 0) return 0;
  return Propagator::bytes(optics.hogels.plane(), optics.plane_to_hologram());
}

void arrange_rays(const Rays& rays, const View<Complex>& plane) {
  transform_hogels(rays,
                   {identity_on(plane.device(), rays.hogels.down),
                    identity_on(plane.device(), rays.hogels.across)},
                   plane);
}

}  // namespace ff::holo
