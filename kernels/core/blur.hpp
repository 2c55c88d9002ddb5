// A Gaussian blur along one axis of an array.
#pragma once

#include "kernels/core/array.hpp"

namespace ff {

/// `sigma` is in elements. Near an end, the weights that remain are scaled to a sum of 1.
Array<float> blurred(const View<const float>& values, std::size_t axis, double sigma);

namespace loops {

struct Blur {
  const float* values;
  Index length;
  Index stride;
  const float* taps;  ///< for the distances 0 to `reach`
  Index reach;
  float* result;
  FF_HD void operator()(Index i) const {
    const Index at = i / stride % length;
    const Index last = length - 1 - at < reach ? length - 1 - at : reach;
    float sum = 0;
    float total = 0;
    for (Index offset = at < reach ? -at : -reach; offset <= last; ++offset) {
      const float weight = taps[offset < 0 ? -offset : offset];
      sum += weight * values[i + offset * stride];
      total += weight;
    }
    result[i] = sum / total;
  }
};

}  // namespace loops
}  // namespace ff
