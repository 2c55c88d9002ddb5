#include "kernels/mri/coils/calibration.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::TakeSample);
template void for_each(Cuda, Index, nufft::loops::GatherPatch);
template void for_each(Cuda, Index, nufft::loops::SumLag);

}  // namespace ff
