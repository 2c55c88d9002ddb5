#include "kernels/tomo/prepare/optical_flow.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::MeanFlowTerm);

}  // namespace ff
