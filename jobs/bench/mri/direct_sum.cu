#include "jobs/bench/mri/direct_sum.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::DirectForward);
template void for_each(Cuda, Index, nufft::loops::DirectAdjoint);

}  // namespace ff
