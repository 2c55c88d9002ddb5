#include "kernels/tomo/ray/displacement.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template double sum_over(Cuda, Index, tomo::loops::InvertNode);

}  // namespace ff
