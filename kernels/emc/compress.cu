#include "kernels/emc/compress.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, emc::loops::Compress);
template double sum_over(Cuda, Index, emc::loops::Divide);
template double sum_over(Cuda, Index, emc::loops::Advance);

}  // namespace ff
