#include "src/holo/display.hpp"

#include <numbers>

#include "kernels/holo/pixels.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::holo {
namespace {

Shape plane_for_shots(const Optics& optics, const std::vector<Shot>& shots) {
  double farthest = 0;
  for (const Shot& shot : shots)
    farthest = std::max(farthest, std::abs(shot.depth - optics.distance));
  return optics.plane_for_travel(farthest);
}

/// Restricts the transfer function to the pupil. Returns the gain that makes up for the views that
/// it shuts out.
double fit_pupil(const Optics& optics, Index channel, const Pupil& pupil, Transfer& transfer) {
  int axes = 0;
  for (const Axis axis : {Axis::down, Axis::across}) {
    if (optics.views(axis) == 1) continue;
    (axis == Axis::down ? transfer.down : transfer.across).window = {
        optics.view_frequency(axis, channel, axis == Axis::down ? pupil.v : pupil.u),
        pupil.radius * optics.frequency_step(axis, channel), optics.mode == Mode::openholo};
    ++axes;
  }
  const double area = axes == 2 ? std::numbers::pi * pupil.radius * pupil.radius : 2 * pupil.radius;
  return axes == 0 ? 1 : std::max(optics.hogels.views() / area, 1.0);
}

}  // namespace

Display::Display(Optics optics, std::vector<Shot> shots, bool phase_only, Device device)
    : optics_(std::move(optics)),
      shots_(std::move(shots)),
      phase_only_(phase_only),
      intensities_(zeros<float>(
          {std::ssize(shots_), optics_.channels(), optics_.hogels.height, optics_.hogels.width},
          device)) {}

void Display::add(const View<const Complex>& field, Index channel) {
  if (!propagator_) {
    seen_ = Array<Complex>(field.shape(), field.device());
    propagator_ = plan_propagator(field.shape(), plane_for_shots(optics_, shots_), field.device());
  }
  if (phase_only_) keep_phase(field, static_cast<float>(std::sqrt(mean_power(field))), seen_);
  propagator_->take(phase_only_ ? seen_ : field);
  const Index pixels = intensities_.extent(2) * intensities_.extent(3);
  for (Index number = 0; number < std::ssize(shots_); ++number) {
    const Shot& shot = shots_[number];
    Transfer transfer = optics_.travel(channel, shot.depth - optics_.distance);
    const double gain = shot.pupil ? fit_pupil(optics_, channel, *shot.pupil, transfer) : 1;
    propagator_->give(transfer, seen_);
    const Index first = (number * optics_.channels() + channel) * pixels;
    add_hogel_intensities(optics_.hogels, seen_, static_cast<float>(gain / optics_.white()),
                          intensities_.flat().part({first, first + pixels}));
  }
}

Array<float> Display::mean_over_frames(Index frames, const Communicator& ranks) {
  ranks.allreduce(intensities_);
  axpby(1 / static_cast<float>(frames), intensities_, 0, intensities_);
  return std::move(intensities_);
}

Index Display::bytes(const Optics& optics, const std::vector<Shot>& shots) {
  const Shape field = optics.hogels.plane();
  return std::ssize(shots) * optics.channels() * optics.hogels.height * optics.hogels.width *
             Index{sizeof(float)} +
         element_count(field) * Index{sizeof(Complex)} +
         Propagator::bytes(field, plane_for_shots(optics, shots));
}

}  // namespace ff::holo
