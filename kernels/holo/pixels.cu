#include "kernels/holo/pixels.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, holo::loops::ArrangeRays);
template void for_each(Cuda, Index, holo::loops::BlockIntensities);
template void for_each(Cuda, Index, holo::loops::Embed);
template void for_each(Cuda, Index, holo::loops::KeepPhase);
template double sum_over(Cuda, Index, holo::loops::ImposeModuli);

}  // namespace ff
