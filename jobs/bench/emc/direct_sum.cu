#include "jobs/bench/emc/direct_sum.hpp"

#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, emc::loops::DirectSum);

}  // namespace ff
