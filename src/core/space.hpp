#pragma once

#include <numeric>

#include "comm/communicator.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff {

/// A space of distributed vectors, such as volumes: their whole shape, and the box of it that this
/// rank holds.
struct Space {
  /// The space whose ranks' parts follow each other along the first axis, in rank order.
  /// Collective.
  static Space stacked(const Shape& part, Device device, const Communicator& holders) {
    std::vector<double> lengths(holders.size());
    lengths[holders.rank()] = static_cast<double>(part[0]);
    lengths = holders.allreduce_each(lengths);
    const auto total = [&](int ranks) {
      return static_cast<Index>(std::accumulate(lengths.begin(), lengths.begin() + ranks, 0.0));
    };
    Space space{part, device, holders};
    space.whole[0] = total(holders.size());
    space.box[0] = space.box[0].shifted(total(holders.rank()));
    return space;
  }

  /// Re <x, y> of the whole vectors. Collective over the holders.
  [[nodiscard]] double inner(const View<const float>& x, const View<const float>& y) const {
    return holders.allreduce(dot(x, y));
  }

  /// The largest magnitude of a whole vector's values. Collective over the holders.
  [[nodiscard]] double max(const View<const float>& x) const;

  /// Whether the holders cut the vectors along that axis.
  [[nodiscard]] bool is_split(std::size_t axis) const { return shape.at(axis) != whole.at(axis); }

  /// Allocates this rank's part of a vector. Complex values add a last axis of two floats.
  [[nodiscard]] Array<float> make_vector() const;

  /// The space of `count` such vectors, stacked along a new first axis.
  [[nodiscard]] Space repeated(Index count) const;

  Shape shape;  ///< of this rank's part
  Device device;
  Communicator holders;  ///< ranks whose parts make up one whole vector
  Shape whole = shape;
  Box box = whole_box(shape);  ///< the part's place in the whole
  int parts = 1;               ///< floats in a value: 1 if it is real, and 2 if it is complex
};

/// The space of a box `all` of an array, of which this rank holds the box `own`.
Space part_of_space(const Box& own, const Box& all, Device device, const Communicator& holders);

}  // namespace ff
