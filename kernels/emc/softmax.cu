#include "kernels/emc/softmax.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, emc::loops::Score);
template void for_each(Cuda, Index, emc::loops::JoinTallies);
template void for_each_row(Cuda, Index, emc::loops::Normalize);
template void for_each_row(Cuda, Index, emc::loops::SumMode);
template void for_each_row(Cuda, Index, emc::loops::ListLikely);
template void for_each_row(Cuda, Index, emc::loops::SumEvidence);
template void for_each(Cuda, Index, emc::loops::Weigh);

}  // namespace ff
