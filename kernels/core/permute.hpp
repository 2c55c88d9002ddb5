// Reordering an array's axes.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff {

/// Axis i of `to` is axis order[i] of `from`, which has at most four. T is float or Complex.
template <class T>
void permute(const View<const T>& from, const std::vector<int>& order, const View<T>& to);

namespace loops {

template <class T>
struct Permute {
  static constexpr int most_axes = 4;

  const T* from;
  T* to;
  int axes;
  Index lengths[most_axes];  ///< of `to`, and what a step along each is in `from`
  Index strides[most_axes];

  FF_HD void operator()(Index i) const {
    Index rest = i;
    Index at = 0;
    for (int axis = most_axes - 1; axis > 0; --axis) {
      if (axis >= axes) continue;
      at += rest % lengths[axis] * strides[axis];
      rest /= lengths[axis];
    }
    to[i] = from[at + rest * strides[0]];
  }
};

}  // namespace loops
}  // namespace ff
