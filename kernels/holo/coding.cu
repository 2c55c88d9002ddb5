#include "kernels/holo/coding.hpp"

#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, holo::loops::RowRanges);
template void for_each_row(Cuda, Index, holo::loops::RowLevels<std::uint8_t>);
template void for_each_row(Cuda, Index, holo::loops::RowLevels<std::uint16_t>);

}  // namespace ff
