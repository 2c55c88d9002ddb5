#include "kernels/solve/sparsity.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, loops::ReflectPair);
template void for_each(Cuda, Index, loops::SoftThreshold);
template void for_each(Cuda, Index, loops::SubtractDivergence);
template void for_each(Cuda, Index, loops::AddGradient);
template void for_each(Cuda, Index, loops::SmoothInTime);

}  // namespace ff
