#include "kernels/emc/exposure.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, emc::loops::Expose);

}  // namespace ff
