#include "kernels/holo/view_disparities.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, holo::loops::FitMap);
template void for_each(Cuda, Index, holo::loops::LandValues);
template void for_each(Cuda, Index, holo::loops::FillHoles);

}  // namespace ff
