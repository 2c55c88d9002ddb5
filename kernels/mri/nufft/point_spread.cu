#include "kernels/mri/nufft/point_spread.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::PlaceBlock);
template void for_each(Cuda, Index, nufft::loops::RealFilter);
template void for_each(Cuda, Index, nufft::loops::SumLine);
template void for_each(Cuda, Index, nufft::loops::ClearLines);

}  // namespace ff
