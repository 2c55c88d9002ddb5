#include "kernels/mri/nufft/term_mixing.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::MixTerms);

}  // namespace ff
