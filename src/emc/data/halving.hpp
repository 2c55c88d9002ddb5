#pragma once

#include <algorithm>
#include <span>

#include "kernels/core/shape.hpp"

namespace ff::emc {

/// Reorders points, given by their numbers, into two halves across their longest extent. Returns
/// the size of the first half, a multiple of `unit`. `place_of(number)` gives an array of
/// coordinates.
template <class PlaceOf>
Index halve(std::span<int> numbers, Index unit, PlaceOf place_of) {
  auto least = place_of(numbers[0]);
  auto most = least;
  for (const int number : numbers) {
    const auto& place = place_of(number);
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      least[axis] = std::min(least[axis], place[axis]);
      most[axis] = std::max(most[axis], place[axis]);
    }
  }
  std::size_t longest = 0;
  for (std::size_t axis = 1; axis < least.size(); ++axis) {
    if (most[axis] - least[axis] > most[longest] - least[longest]) longest = axis;
  }
  const Index half = ceil_div(std::ssize(numbers), 2 * unit) * unit;
  std::ranges::nth_element(numbers, numbers.begin() + half, {}, [&](int number) {
    return std::pair(place_of(number)[longest], number);
  });
  return half;
}

}  // namespace ff::emc
