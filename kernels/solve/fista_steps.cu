#include "kernels/solve/fista_steps.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template double sum_over(Cuda, Index, loops::FinishGradient);
template void for_each(Cuda, Index, loops::Extrapolate);

}  // namespace ff
