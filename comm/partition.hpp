#pragma once

#include "kernels/core/shape.hpp"

namespace ff {

/// Share `number` of `parts` consecutive shares, whose sizes differ by at most 1. The larger ones
/// come first, so with fewer items than parts it is the last shares that are empty.
inline Range share_of(Range whole, int parts, int number) {
  const Index base = whole.size() / parts;
  const Index larger = whole.size() % parts;
  const Index begin = whole.begin + number * base + std::min<Index>(number, larger);
  return {begin, begin + base + (number < larger ? 1 : 0)};
}

/// The shape of a 2-D grid of ranks, which are numbered row by row.
struct GridShape {
  int rows = 1;
  int columns = 1;

  [[nodiscard]] int row_of(int rank) const { return rank / columns; }
  [[nodiscard]] int column_of(int rank) const { return rank % columns; }
};

}  // namespace ff
