#include "kernels/mri/coils/coil_maps.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::CoilPower);
template void for_each(Cuda, Index, nufft::loops::ScaleSample);
template void for_each(Cuda, Index, nufft::loops::DrawCoils);

}  // namespace ff
