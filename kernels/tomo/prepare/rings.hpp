// Ring removal by sorting (Vo, Atwood and Drakopoulos, Optics Express 26, 28396, 2018).
#pragma once

#include <cmath>
#include <cstring>

#include "kernels/core/array.hpp"

namespace ff::tomo {

constexpr int widest_ring_window = 101;

/// In place on finite line integrals [view, row, column] that hold every view. Dead columns are
/// interpolated first. Then each pixel's values are sorted over the views, median-filtered across
/// `window` columns (an odd number), and put back in the order of the views. Returns how many
/// pixels were dead.
Index remove_rings(int window, const View<float>& projections);

/// The memory that it needs beside the projections.
Index ring_removal_bytes(const Shape& projections);

namespace loops {

/// The median of value(c) over a window around a column, in a row that is mirrored at its ends.
template <class T, class Value>
FF_HD T median_around(Index column, Index columns, int window, Value value) {
  T sorted[widest_ring_window];
  for (int count = 0; count < window; ++count) {
    Index place = column + count - window / 2;
    while (place < 0 || place >= columns) place = (place < 0 ? -1 : 2 * columns - 1) - place;
    T next = value(place);
    for (int k = 0; k < count; ++k) {
      const T held = sorted[k];
      sorted[k] = held < next ? held : next;
      next = held < next ? next : held;
    }
    sorted[count] = next;
  }
  return sorted[window / 2];
}

/// Some neighbouring rows of all views.
struct Sinograms {
  float* first;
  Index views;
  Index view_stride;
  Index columns;

  [[nodiscard]] FF_HD float& at(Index view, Index pixel) const {
    return first[view * view_stride + pixel];
  }
};

/// How much a pixel changes from view to view.
struct SumChanges {
  Sinograms data;
  float* changes;
  FF_HD void operator()(Index pixel) const {
    float sum = 0;
    for (Index view = 1; view < data.views; ++view)
      sum += std::fabs(data.at(view, pixel) - data.at(view - 1, pixel));
    changes[pixel] = sum;
  }
};

/// A pixel is dead if it changes far less than its neighbours do, or far more.
struct MarkDead {
  Sinograms data;
  const float* changes;
  FF_HD double operator()(Index pixel) const {
    constexpr int window = 11;
    constexpr float far = 5;
    const Index column = pixel % data.columns;
    const auto usual = median_around<float>(
        column, data.columns, window, [&](Index other) { return changes[pixel - column + other]; });
    if (usual == 0 || (far * changes[pixel] >= usual && changes[pixel] <= far * usual)) return 0;
    for (Index view = 0; view < data.views; ++view) data.at(view, pixel) = NAN;
    return 1;
  }
};

/// A key has the pixel's number in its upper 32 bits and the value in its lower 32, with bits
/// flipped so that unsigned order is float order. One sort then orders every pixel's values.
struct MakeKey {
  Sinograms data;
  std::uint64_t* keys;  ///< [pixel, view]
  std::uint32_t* views;
  FF_HD void operator()(Index i) const {
    const Index pixel = i / data.views;
    const Index view = i - pixel * data.views;
    std::uint32_t bits = 0;
    memcpy(&bits, &data.at(view, pixel), sizeof bits);
    keys[i] =
        static_cast<std::uint64_t>(pixel) << 32U | (bits >> 31U != 0 ? ~bits : bits | 1U << 31U);
    views[i] = static_cast<std::uint32_t>(view);
  }
};

struct StoreMedian {
  Sinograms data;
  int window;
  const std::uint64_t* keys;
  const std::uint32_t* views;
  FF_HD void operator()(Index i) const {
    const Index pixel = i / data.views;
    const Index column = pixel % data.columns;
    const auto key = median_around<std::uint32_t>(column, data.columns, window, [&](Index other) {
      return static_cast<std::uint32_t>(keys[i + (other - column) * data.views]);
    });
    const std::uint32_t bits = key >> 31U != 0 ? key ^ 1U << 31U : ~key;
    memcpy(&data.at(views[i], pixel), &bits, sizeof bits);
  }
};

}  // namespace loops
}  // namespace ff::tomo
