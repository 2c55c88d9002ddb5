#pragma once

#include <vector>

#include "kernels/core/shape.hpp"

namespace ff {

/// An array of that shape, blurred along one axis with a Gaussian of `sigma` elements. Near an end,
/// the weights that remain are scaled to a sum of 1.
std::vector<float> blurred(const std::vector<float>& values, const Shape& shape, std::size_t axis,
                           double sigma);

}  // namespace ff
