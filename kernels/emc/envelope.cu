#include "kernels/emc/envelope.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, emc::loops::DivideByEnvelope);

}  // namespace ff
