// One value for each pixel of a picture, on the host.
#pragma once

#include "kernels/core/shape.hpp"

namespace ff::holo {

struct Picture {
  Shape shape;  ///< y, x
  std::vector<float> values;

  /// Over the same area: by the mean where an axis shrinks, and linearly where it grows.
  [[nodiscard]] Picture resampled(const Shape& size) const;

  /// Replaces the values that are not finite smoothly, from those around them; by 0 if there are
  /// none.
  void fill_gaps();
};

}  // namespace ff::holo
