#include "kernels/mri/nufft/footprints.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::MakeKey);
template void for_each(Cuda, Index, nufft::loops::MakeFootprint);
template void for_each(Cuda, Index, nufft::loops::FindGroup);

}  // namespace ff
