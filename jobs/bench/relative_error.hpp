// How benchmarks and the demo judge an answer.
#pragma once

#include <cmath>
#include <complex>
#include <vector>

#include "kernels/core/array.hpp"

namespace ff::jobs {

/// |values - right| / |right|, in the L2 norm.
template <class T>
double relative_error(const std::vector<T>& values, const std::vector<T>& right) {
  ensure(values.size() == right.size(), "an answer must have the right one's size");
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    difference += std::pow(std::abs(values[i] - right[i]), 2);
    norm += std::pow(std::abs(right[i]), 2);
  }
  return std::sqrt(difference / norm);
}

}  // namespace ff::jobs
