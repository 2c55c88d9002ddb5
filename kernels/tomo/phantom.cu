#include "kernels/tomo/phantom.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::ProjectPixel);
template void for_each(Cuda, Index, tomo::loops::ExposePixel);

}  // namespace ff
