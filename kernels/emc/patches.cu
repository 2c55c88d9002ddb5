#include "kernels/emc/patches.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/rows.cuh"

namespace ff {

template void for_each(Cuda, Index, emc::loops::PairVoxel);
template void for_each_row(Cuda, Index, emc::loops::ExpandPatch);
template void for_each(Cuda, Index, emc::loops::SetPatchTerms);
template void for_each_row(Cuda, Index, emc::loops::MultiplyPatch);
template void for_each(Cuda, Index, emc::loops::WeighPatch);
template void for_each_row(Cuda, Index, emc::loops::GatherSlice);

}  // namespace ff
