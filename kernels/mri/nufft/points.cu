#include "kernels/mri/nufft/points.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template double sum_over(Cuda, Index, nufft::loops::MakePoint<float>);
template double sum_over(Cuda, Index, nufft::loops::MakePoint<double>);
template void for_each(Cuda, Index, nufft::loops::WeighSample);

}  // namespace ff
