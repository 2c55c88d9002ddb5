#include "kernels/tomo/prepare/line_integrals.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::AddFrames);
template void for_each(Cuda, Index, tomo::loops::DivideSums);
template void for_each(Cuda, Index, tomo::loops::Transmission);
template void for_each(Cuda, Index, tomo::loops::ApplyCubic);
template double sum_over(Cuda, Index, tomo::loops::BridgeRow);
template double sum_over(Cuda, Index, tomo::loops::LineIntegral);
template double sum_over(Cuda, Index, tomo::loops::IsNonFinite);

}  // namespace ff
