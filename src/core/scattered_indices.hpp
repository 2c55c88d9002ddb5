#pragma once

#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/core/shape.hpp"

namespace ff {

/// Up to `most` of the indices under `count`, in order: one from each of equal stretches, and the
/// same in every call. A fixed stride could meet every row of an array at the same place.
inline std::vector<Index> scattered_indices(Index count, Index most) {
  std::vector<Index> indices;
  for (const Range stretch : split_range({0, count}, 1 + count / most))
    indices.push_back(stretch.begin + random_words(0, 0, stretch.begin).a % stretch.size());
  return indices;
}

}  // namespace ff
