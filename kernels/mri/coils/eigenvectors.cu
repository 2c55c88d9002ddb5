#include "kernels/mri/coils/eigenvectors.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::TopEigenvectors);
template void for_each(Cuda, Index, nufft::loops::NormalizeVector);
template void for_each(Cuda, Index, nufft::loops::PlaceMap);

}  // namespace ff
