#include "kernels/emc/correlate.hpp"

#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, emc::loops::Correlate);

}  // namespace ff
