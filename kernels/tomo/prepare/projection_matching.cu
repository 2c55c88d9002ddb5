#include "kernels/tomo/prepare/projection_matching.hpp"

#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, tomo::loops::FilterLine);
template void for_each_row(Cuda, Index, tomo::loops::FillLine);
template void for_each_row(Cuda, Index, tomo::loops::SumSlopes);

}  // namespace ff
