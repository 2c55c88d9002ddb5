#pragma once

#include <functional>

#include "src/core/state.hpp"

namespace ff::holo {

/// A rank's planes of a hologram. A *plane* is the complex field [y, x] of one frame of one
/// channel.
class Share {
 public:
  enum class Order : std::uint8_t {
    by_channel,  ///< ranks divide the channels first, and a channel's frames after that
    by_frame     ///< they take the planes in turn, so that one frame is finished after another
  };

  Share(Index channels, Index frames, int ranks, int rank, Order order = Order::by_channel)
      : channels_(channels),
        frames_(frames),
        order_(order),
        ranks_(ranks),
        rank_(rank),
        planes_(share_of({0, channels * frames}, ranks, rank)) {}

  [[nodiscard]] Order order() const { return order_; }
  [[nodiscard]] Index size() const { return planes_.size(); }

  /// The most that any rank has.
  [[nodiscard]] Index rounds() const { return ceil_div(channels_ * frames_, ranks_); }
  [[nodiscard]] Index frames() const { return frames_; }

  /// The channel and the frame of this rank's plane number `own`, counted from 0.
  [[nodiscard]] Index channel(Index own) const {
    return order_ == Order::by_frame ? (rank_ + own * ranks_) % channels_
                                     : (planes_.begin + own) / frames_;
  }
  [[nodiscard]] Index frame(Index own) const {
    return order_ == Order::by_frame ? (rank_ + own * ranks_) / channels_
                                     : (planes_.begin + own) % frames_;
  }

  /// That plane's box in an array [frame, channel, y, x].
  [[nodiscard]] Box box(Index own, const Shape& plane) const {
    return {{frame(own), frame(own) + 1},
            {channel(own), channel(own) + 1},
            {0, plane[0]},
            {0, plane[1]}};
  }

  [[nodiscard]] Range channels() const {
    if (order_ == Order::by_frame && size() > 1 && ranks_ % channels_ != 0) return {0, channels_};
    return size() == 0 ? Range{} : Range{channel(0), channel(size() - 1) + 1};
  }

  /// The numbers of this rank's planes of a channel, where they go by channel.
  [[nodiscard]] Range planes_of(Index channel) const {
    const auto own = [&](Index plane) {
      return std::clamp<Index>(plane - planes_.begin, 0, size());
    };
    return {own(channel * frames_), own((channel + 1) * frames_)};
  }

 private:
  Index channels_;
  Index frames_;
  Order order_;
  int ranks_;
  int rank_;
  Range planes_;
};

/// Gives this rank's plane of that number.
using PlaneSource = std::function<View<const Complex>(Index own)>;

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
