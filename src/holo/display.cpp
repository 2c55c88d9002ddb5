#include "src/holo/display.hpp"

#include <numbers>

#include "kernels/solve/vector_ops.hpp"
#include "src/holo/share.hpp"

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

Blocks Viewing::blocks(const Optics& optics) const {
  if (bin) return {static_cast<int>(*bin), static_cast<int>(*bin), 0, 0};
  const int down = optics.spacing(Axis::down);
  const int across = optics.spacing(Axis::across);
  return {down, across, static_cast<int>(optics.picture_start(Axis::down) % down),
          static_cast<int>(optics.picture_start(Axis::across) % across)};
}

Shape Viewing::shape(const Optics& optics) const {
  return {std::ssize(shots), optics.channels(), optics.plane()[0] / blocks(optics).down,
          optics.plane()[1] / blocks(optics).across};
}

Display::Display(Optics optics, Viewing viewing, Device device)
    : optics_(std::move(optics)),
      viewing_(std::move(viewing)),
      intensities_(zeros<float>(viewing_.shape(optics_), device)) {}

void Display::add(Index channel, const std::function<void(const View<Complex>&)>& fill) {
  if (!propagator_) {
    seen_ = Array<Complex>(optics_.plane(), intensities_.device());
    propagator_ =
        plan_propagator(optics_.plane(), plane_for_shots(optics_, viewing_.shots), seen_.device());
  }
  fill(seen_);
  propagator_->take(seen_);
  const View<float> pictures =
      intensities_.reshaped({intensities_.extent(0) * intensities_.extent(1),
                             intensities_.extent(2), intensities_.extent(3)});
  for (Index number = 0; number < std::ssize(viewing_.shots); ++number) {
    const Shot& shot = viewing_.shots[number];
    Transfer transfer = optics_.travel(channel, shot.depth - optics_.distance);
    transfer.aperture = viewing_.aperture;
    const double gain = shot.pupil ? fit_pupil(optics_, channel, *shot.pupil, transfer) : 1;
    propagator_->give(transfer, seen_);
    add_block_intensities(viewing_.blocks(optics_), seen_,
                          static_cast<float>(gain / optics_.white()),
                          plane_of(pictures, number * optics_.channels() + channel));
  }
}

Array<float> Display::mean_over_frames(Index frames, const Communicator& ranks) {
  ranks.allreduce(intensities_);
  axpby(1 / static_cast<float>(frames), intensities_, 0, intensities_);
  return std::move(intensities_);
}

Index Display::bytes(const Optics& optics, const Viewing& viewing) {
  return element_count(viewing.shape(optics)) * Index{sizeof(float)} +
         element_count(optics.plane()) * Index{sizeof(Complex)} +
         Propagator::bytes(optics.plane(), plane_for_shots(optics, viewing.shots));
}

}  // namespace ff::holo
