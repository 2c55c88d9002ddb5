#include "kernels/mri/coils/coil_maps.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::CoilPower);
template void for_each(Cuda, Index, nufft::loops::ScaleVoxel);
template void for_each(Cuda, Index, nufft::loops::DrawCoils);
template double sum_over(Cuda, Index, nufft::loops::FourthPower);

}  // namespace ff
