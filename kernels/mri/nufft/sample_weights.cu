#include "kernels/mri/nufft/sample_weights.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::ShiftedWeight);
template void for_each(Cuda, Index, nufft::loops::DivideByDensity);
template double sum_over(Cuda, Index, nufft::loops::WeightedEnergy);

}  // namespace ff
