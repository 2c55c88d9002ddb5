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

  bool operator==(const GridShape&) const = default;
};

/// All grids of that many ranks, by their number of rows.
inline std::vector<GridShape> grids_of(int ranks) {
  std::vector<GridShape> grids;
  for (int rows = 1; rows <= ranks; ++rows) {
    if (ranks % rows == 0) grids.push_back({rows, ranks / rows});
  }
  return grids;
}

}  // namespace ff
