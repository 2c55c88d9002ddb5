#include "kernels/core/ellipsoids.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, loops::DrawVoxel);

}  // namespace ff
