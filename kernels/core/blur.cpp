#include "kernels/core/blur.hpp"

#include <cmath>

#include "kernels/core/elementwise.hpp"

namespace ff {

Array<float> blurred(const View<const float>& values, std::size_t axis, double sigma) {
  const Shape sides = values.shape();
  const Index reach = static_cast<Index>(3 * sigma) + 1;
  std::vector<float> weights(reach + 1);
  for (Index k = 0; k <= reach; ++k)
    weights[k] = static_cast<float>(std::exp(-0.5 * std::pow(static_cast<double>(k) / sigma, 2)));
  const Array<float> taps = upload(weights, values.device());
  const Index stride = element_count({sides.begin() + static_cast<Index>(axis) + 1, sides.end()});
  Array<float> result(sides, values.device());
  for_each(result.device(), result.size(),
           loops::Blur{values.data(), sides.at(axis), stride, taps.data(), reach, result.data()});
  return result;
}

}  // namespace ff
