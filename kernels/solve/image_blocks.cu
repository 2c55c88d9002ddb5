#include "kernels/solve/image_blocks.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, loops::MoveBlockRow<true>);
template void for_each(Cuda, Index, loops::MoveBlockRow<false>);

}  // namespace ff
