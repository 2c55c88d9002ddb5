#include "kernels/emc/slicing.hpp"

#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, emc::loops::SliceRow<false>);
template void for_each_row(Cuda, Index, emc::loops::SliceRow<true>);

}  // namespace ff
