#pragma once

#include <algorithm>
#include <vector>

namespace ff {

/// The value under which that share of the values lies; 0 where there are none.
template <class T>
double quantile(std::vector<T> values, double share) {
  if (values.empty()) return 0;
  const auto rank = static_cast<std::size_t>(share * static_cast<double>(values.size()));
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(std::min(rank, values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace ff
