#pragma once

#include "kernels/emc/envelope.hpp"
#include "src/emc/data/frame_set.hpp"

namespace ff::emc {

/// A FrameGroup on the device.
struct DeviceFrames {
  /// The envelope is on the host.
  DeviceFrames(const FrameGroup& group, Envelope envelope, Device device);

  [[nodiscard]] Index size() const { return std::ssize(facts); }
  [[nodiscard]] SparseFrames part(Range frames) const;

  std::vector<FrameFacts> facts;
  std::vector<Index> host_starts;
  double mean_signal;  ///< a frame's count less its background, over all ranks' frames
  Index good;
  float largest;
  bool exact_in_half;   ///< whether float16 holds every value exactly
  Array<Pixel> pixels;  ///< their corrections include the envelope
  std::vector<float> host_background;
  Array<float> background;  ///< of each pixel; not given where there is none
  Array<int> shell_order;
  Array<Index> starts;
  Array<Entry> entries;
};

/// Copies to the start of a buffer, and returns that part.
template <class T, class Allocator>
View<T> staged(const std::vector<T, Allocator>& values, const View<T>& buffer) {
  View<T> part = buffer.part({0, std::ssize(values)});
  copy(View<const T>(values.data(), part.shape(), Device::cpu), part);
  return part;
}

}  // namespace ff::emc
