#pragma once

#include "src/core/state.hpp"

namespace ff::holo {

/// A rank's planes of a hologram. A *plane* is the complex field [y, x] of one frame of one
/// channel. Planes are numbered channel by channel, so that ranks divide the channels first and a
/// channel's frames after that.
class Share {
 public:
  Share(Index channels, Index frames, int ranks, int rank)
      : frames_(frames), planes_(share_of({0, channels * frames}, ranks, rank)) {}

  [[nodiscard]] Index size() const { return planes_.size(); }
  [[nodiscard]] Index frames() const { return frames_; }

  /// The channel and the frame of this rank's plane number `own`, counted from 0.
  [[nodiscard]] Index channel(Index own) const { return (planes_.begin + own) / frames_; }
  [[nodiscard]] Index frame(Index own) const { return (planes_.begin + own) % frames_; }

  /// That plane's box in an array [frame, channel, y, x].
  [[nodiscard]] Box box(Index own, const Shape& plane) const {
    return {{frame(own), frame(own) + 1},
            {channel(own), channel(own) + 1},
            {0, plane[0]},
            {0, plane[1]}};
  }

  [[nodiscard]] Range channels() const {
    return size() == 0 ? Range{} : Range{channel(0), channel(size() - 1) + 1};
  }

  /// The numbers of this rank's planes of a channel.
  [[nodiscard]] Range planes_of(Index channel) const {
    const auto own = [&](Index plane) {
      return std::clamp<Index>(plane - planes_.begin, 0, size());
    };
    return {own(channel * frames_), own((channel + 1) * frames_)};
  }

 private:
  Index frames_;
  Range planes_;
};

/// Plane `number` of an array [plane, y, x].
template <class T>
View<T> plane_of(const View<T>& planes, Index number) {
  return planes.part({number, number + 1}).reshaped({planes.extent(1), planes.extent(2)});
}

/// Saves or restores every rank's planes, in the order of their numbers.
inline void visit_planes(State& state, const View<Complex>& planes, const Communicator& ranks) {
  state.array("planes", as_floats(planes),
              Space::stacked({planes.extent(0), planes.extent(1), 2 * planes.extent(2)},
                             planes.device(), ranks));
}

}  // namespace ff::holo
