#include "kernels/tomo/prepare/mirror_match.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::AddBand);
template void for_each(Cuda, Index, tomo::loops::MedianOfFive);
template void for_each(Cuda, Index, tomo::loops::MirrorTrial);

}  // namespace ff
