// Intersections and other relations between boxes of one array.
#pragma once

#include "kernels/core/shape.hpp"

namespace ff {

inline Index volume_of(const Box& box) {
  Index count = 1;
  for (const Range& range : box) count *= range.size();
  return count;
}

/// The intersection, which is empty if the boxes do not overlap.
inline Box overlap_of(Box a, const Box& b) {
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    a[axis].begin = std::max(a[axis].begin, b[axis].begin);
    a[axis].end = std::max(a[axis].begin, std::min(a[axis].end, b[axis].end));
  }
  return a;
}

inline bool overlap(const Box& a, const Box& b) {
  return std::ranges::equal(a, b, [](Range one, Range other) {
    return std::max(one.begin, other.begin) < std::min(one.end, other.end);
  });
}

inline bool encloses(const Box& outer, const Box& inner) {
  return std::ranges::equal(outer, inner, [](Range wide, Range narrow) {
    return wide.begin <= narrow.begin && narrow.end <= wide.end;
  });
}

/// A part of a box, from the array's indices to the box's own. It undoes `shifted`.
inline Box within(Box part, const Box& box) {
  for (std::size_t axis = 0; axis < part.size(); ++axis)
    part[axis] = part[axis].shifted(-box[axis].begin);
  return part;
}

/// The contiguous lines in which `part` can be copied between two row-major boxes that both contain
/// it. A line spans as many axes as stay contiguous in both, up to about `longest` elements.
class CommonLines {
 public:
  CommonLines(Box part, Box from, Box to, Index longest)
      : part_(std::move(part)), from_(std::move(from)), to_(std::move(to)), outer_(part_.size()) {
    while (outer_ > 0 && (length_ == 1 || length_ * part_[outer_ - 1].size() <= longest)) {
      --outer_;
      length_ *= part_[outer_].size();
      if (part_[outer_] != from_[outer_] || part_[outer_] != to_[outer_]) break;
    }
  }

  [[nodiscard]] Index length() const { return length_; }
  [[nodiscard]] Index count() const { return volume_of(part_) / length_; }

  /// Where that line starts in each box.
  [[nodiscard]] std::pair<Index, Index> offsets(Index line) const {
    std::pair<Index, Index> start{0, 0};
    Index from_stride = 1;
    Index to_stride = 1;
    for (std::size_t axis = part_.size(); axis-- > 0;) {
      Index index = part_[axis].begin;
      if (axis < outer_) {
        index += line % part_[axis].size();
        line /= part_[axis].size();
      }
      start.first += (index - from_[axis].begin) * from_stride;
      start.second += (index - to_[axis].begin) * to_stride;
      from_stride *= from_[axis].size();
      to_stride *= to_[axis].size();
    }
    return start;
  }

 private:
  Box part_;
  Box from_;
  Box to_;
  std::size_t outer_;  ///< the axes that number the lines
  Index length_ = 1;
};

}  // namespace ff
