#include "src/mri/scan/gaps.hpp"

#include <array>
#include <cmath>
#include <queue>

namespace ff::mri {

Index fill_gaps(std::span<double> values, const Shape& shape, bool zeros) {
  const std::array<Index, 3> strides{shape[1] * shape[2], shape[2], 1};
  const auto place = [&](Index i, std::size_t axis) { return i / strides.at(axis) % shape[axis]; };
  const auto is_gap = [&](Index i) {
    if (!zeros || values[i] != 0) return !std::isfinite(values[i]);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const bool inside = place(i, axis) > 0 && place(i, axis) + 1 < shape[axis];
      if (inside && values[i - strides.at(axis)] * values[i + strides.at(axis)] < 0) return false;
    }
    return true;
  };
  std::vector<bool> open(values.size());
  for (Index i = 0; i < std::ssize(values); ++i) open[i] = is_gap(i);

  // Values spread from pixel to pixel, those that have come the least way first.
  using Offer = std::array<Index, 3>;  // the squared distance, the gap, and the source
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer_around = [&](Index i, Index source) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (const Index step : {-1, 1}) {
        const Index gap = i + step * strides.at(axis);
        if (place(i, axis) + step < 0 || place(i, axis) + step == shape[axis] || !open[gap])
          continue;
        Index square = 0;
        for (std::size_t a = 0; a < 3; ++a)
          square += (place(gap, a) - place(source, a)) * (place(gap, a) - place(source, a));
        offers.push({square, gap, source});
      }
    }
  };
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (!open[i]) offer_around(i, i);
  }
  Index filled = 0;
  while (!offers.empty()) {
    const auto [square, gap, source] = offers.top();
    offers.pop();
    if (!open[gap]) continue;
    open[gap] = false;
    values[gap] = values[source];
    ++filled;
    offer_around(gap, source);
  }
  return filled;
}

}  // namespace ff::mri
