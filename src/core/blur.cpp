#include "src/core/blur.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/elementwise.hpp"

namespace ff {

std::vector<float> blurred(const std::vector<float>& values, const Shape& shape, std::size_t axis,
                           double sigma) {
  const Index length = shape.at(axis);
  const Index stride = element_count({shape.begin() + static_cast<Index>(axis) + 1, shape.end()});
  const Index block = length * stride;
  const Index reach = std::min(static_cast<Index>(3 * sigma) + 1, length - 1);
  // A tap at a time, so that the inner loop runs along memory.
  const auto convolve = [&](const float* from, float* to) {
    for (Index offset = -reach; offset <= reach; ++offset) {
      const auto weight =
          static_cast<float>(std::exp(-0.5 * std::pow(static_cast<double>(offset) / sigma, 2)));
      const Index shift = offset * stride;
      const Index end = std::min(block, block - shift);
      for (Index i = std::max<Index>(0, -shift); i < end; ++i) to[i] += weight * from[i + shift];
    }
  };
  std::vector<float> totals(block);
  convolve(std::vector<float>(block, 1).data(), totals.data());
  std::vector<float> result(values.size());
  for_each(Cpu{}, std::ssize(values) / block, [&](Index number) {
    float* const to = &result[number * block];
    convolve(&values[number * block], to);
    for (Index i = 0; i < block; ++i) to[i] /= totals[i];
  });
  return result;
}

}  // namespace ff
