#include "kernels/mri/nufft/lattice.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::FindCell);
template void for_each(Cuda, Index, nufft::loops::ReadCell);
template void for_each(Cuda, Index, nufft::loops::WriteCell);

}  // namespace ff
