#include "kernels/mri/nufft/field_terms.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::Modulate);
template void for_each(Cuda, Index, nufft::loops::WeighByProfile);

}  // namespace ff
