#include "kernels/tomo/prepare/view_weights.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::WeighPixel);
template void for_each(Cuda, Index, tomo::loops::ZeroOutside);

}  // namespace ff
