#include "src/holo/overlap_synthesis.hpp"

namespace ff::holo {
namespace {

OverlapAdd::Optics overlap_optics(const Optics& optics, Index channel) {
  const double pixel_depth = optics.depth_per_disparity() / optics.scale;
  return {optics.window(Axis::down, channel), optics.window(Axis::across, channel),
          optics.pitch_x / pixel_depth, pixel_depth / optics.wavelengths.at(channel)};
}

}  // namespace

OverlapSynthesis::OverlapSynthesis(const Optics& optics, RayPhases phases, Device device)
    : scratch_(optics.plane(), optics.hogels.down, device), passage_(optics, device) {
  for (Index channel = 0; channel < optics.channels(); ++channel)
    sums_.emplace_back(overlap_optics(optics, channel), phases, device);
}

void OverlapSynthesis::make(const FittedViews& views, const ViewDisparities& disparities,
                            Index channel, const View<Complex>& field) {
  sums_.at(channel).apply(views, disparities, scratch_, field);
  passage_.propagate(channel, false, field);
}

Index OverlapSynthesis::bytes(const Optics& optics) {
  return OverlapAdd::Scratch::bytes(optics.plane(), optics.hogels.down) + Passage::bytes(optics);
}

}  // namespace ff::holo
