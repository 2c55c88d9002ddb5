#include "kernels/tomo/row_filter.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::PadRows);
template void for_each(Cuda, Index, tomo::loops::MultiplySpectra);
template void for_each(Cuda, Index, tomo::loops::CropRows);

}  // namespace ff
