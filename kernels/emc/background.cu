#include "kernels/emc/background.hpp"

#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, emc::loops::TakeSlice);
template void for_each_row(Cuda, Index, emc::loops::MixSlice);
template void for_each_row(Cuda, Index, emc::loops::KeepSignal);
template void for_each_row(Cuda, Index, emc::loops::RowProduct);

}  // namespace ff
