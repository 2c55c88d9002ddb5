#include "kernels/holo/sweep.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, holo::loops::CompareRows);
template void for_each_row(Cuda, Index, holo::loops::BoxRows);
template void for_each_row(Cuda, Index, holo::loops::TrackRows);
template void for_each(Cuda, Index, holo::loops::RefineDisparity);
template void for_each(Cuda, Index, holo::loops::MedianOfBox);

}  // namespace ff
