#include "src/emc/device_frames.hpp"

namespace ff::emc {
namespace {

std::vector<Pixel> with_envelope(std::vector<Pixel> pixels, Envelope envelope) {
  for (Pixel& pixel : pixels) pixel.correction *= envelope.at(pixel.position);
  return pixels;
}

}  // namespace

DeviceFrames::DeviceFrames(const FrameGroup& group, Envelope envelope, Device device)
    : facts(group.facts),
      host_starts(group.starts),
      mean_signal(group.mean_signal()),
      good(group.pixels.good),
      largest(group.largest),
      exact_in_half(group.whole_numbers && group.largest <= 2048),
      pixels(upload(with_envelope(group.pixels.pixels, envelope), device)),
      host_background(group.pixels.background),
      shell_order(upload(shell_order_of(group.pixels.pixels), device)),
      starts(upload(group.starts, device)),
      entries({std::ssize(group.entries)}, device) {
  copy(group.all_entries(), entries);
  if (!host_background.empty()) background = upload(host_background, device);
}

SparseFrames DeviceFrames::part(Range frames) const {
  return {starts.data() + frames.begin, entries.data(), frames.size()};
}

}  // namespace ff::emc
