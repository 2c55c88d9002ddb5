#include "kernels/tomo/prepare/rings.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::SumChanges);
template double sum_over(Cuda, Index, tomo::loops::MarkDead);
template void for_each(Cuda, Index, tomo::loops::MakeKey);
template void for_each(Cuda, Index, tomo::loops::StoreMedian);

}  // namespace ff
