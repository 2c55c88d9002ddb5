#include "kernels/mri/nufft/term_mixing.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::MixTerms<nufft::usual_terms>);
template void for_each(Cuda, Index, nufft::loops::MixTerms<nufft::most_terms>);

}  // namespace ff
