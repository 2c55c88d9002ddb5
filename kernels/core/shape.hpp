#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace ff {

using Index = std::int64_t;

/// Lengths of an array's axes, slowest first.
using Shape = std::vector<Index>;

inline Index element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

constexpr Index ceil_div(Index value, Index divisor) {
  return (value + divisor - 1) / divisor;
}

/// The indices begin, ..., end - 1.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] Range shifted(Index offset) const { return {begin + offset, end + offset}; }
  bool operator==(const Range&) const = default;
};

/// Cuts a range into consecutive pieces of at most `length` indices.
inline std::vector<Range> split_range(Range whole, Index length) {
  std::vector<Range> pieces;
  for (Index begin = whole.begin; begin < whole.end; begin += length) {
    pieces.push_back({begin, std::min(begin + length, whole.end)});
  }
  return pieces;
}

/// A block of an array: one range per axis.
using Box = std::vector<Range>;

inline Shape shape_of(const Box& box) {
  Shape shape;
  for (const Range& range : box) shape.push_back(range.size());
  return shape;
}

inline Box whole_box(const Shape& shape) {
  Box box;
  for (const Index length : shape) box.push_back({0, length});
  return box;
}

/// A part of a box, from the box's own indices to those of its array.
inline Box shifted(Box part, const Box& box) {
  for (std::size_t axis = 0; axis < part.size(); ++axis)
    part[axis] = part[axis].shifted(box[axis].begin);
  return part;
}

/// Calls visit(part, offset in the array, offset in the box) for each longest part of `box` that
/// is contiguous in a row-major array of `shape`.
template <class Visit>
void for_each_run(const Shape& shape, const Box& box, Visit visit) {
  const Index total = element_count(shape_of(box));
  if (total == 0) return;
  std::size_t outer_axes = box.empty() ? 0 : box.size() - 1;
  while (outer_axes > 0 && box[outer_axes].size() == shape[outer_axes]) --outer_axes;
  Box part = box;
  for (std::size_t axis = 0; axis < outer_axes; ++axis) part[axis].end = part[axis].begin + 1;
  const Index length = element_count(shape_of(part));
  for (Index done = 0; done < total; done += length) {
    Index offset = 0;
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      offset = offset * shape[axis] + part[axis].begin;
    }
    visit(part, offset, done);
    for (std::size_t axis = outer_axes; axis-- > 0;) {
      part[axis] = part[axis].shifted(1);
      if (part[axis].begin < box[axis].end) break;
      part[axis] = part[axis].shifted(-box[axis].size());
    }
  }
}

}  // namespace ff
