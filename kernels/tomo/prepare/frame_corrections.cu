#include "kernels/tomo/prepare/frame_corrections.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/rows.cuh"

namespace ff {

template double sum_over(Cuda, Index, tomo::loops::ReplaceZinger);
template double sum_over(Cuda, Index, tomo::loops::Roughness);
template void for_each(Cuda, Index, tomo::loops::BinPixel);
template void for_each_row(Cuda, Index, tomo::loops::DivideByAir);

}  // namespace ff
