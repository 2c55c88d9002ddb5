#include "kernels/holo/coding.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, holo::loops::RowRanges);
template void for_each_row(Cuda, Index, holo::loops::RowLevels<std::uint8_t>);
template void for_each_row(Cuda, Index, holo::loops::RowLevels<std::uint16_t>);
template void for_each_row(Cuda, Index, holo::loops::RowLevels<float>);
template void for_each_row(Cuda, Index, holo::loops::DropCarrier);
template double sum_over(Cuda, Index, holo::loops::LightLevels);

}  // namespace ff
