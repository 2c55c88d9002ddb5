#include "kernels/core/blur.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, loops::Blur);

}  // namespace ff
