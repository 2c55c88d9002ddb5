#include "kernels/tomo/prepare/centred_copy.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::CopyCentred);

}  // namespace ff
