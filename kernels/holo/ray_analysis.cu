#include "kernels/holo/ray_analysis.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, holo::loops::AnalyseRows);
template void for_each(Cuda, Index, holo::loops::RayIntensities);
template void for_each(Cuda, Index, holo::loops::WeighColumns);
template void for_each(Cuda, Index, holo::loops::SpreadRows);

}  // namespace ff
