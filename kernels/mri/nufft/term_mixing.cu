#include "kernels/mri/nufft/term_mixing.hpp"

#include "kernels/core/elementwise.cuh"

namespace ff {

template void for_each(Cuda, Index, nufft::loops::MixTerms<nufft::usual_terms, 1>);
template void for_each(Cuda, Index, nufft::loops::MixTerms<nufft::usual_terms, 2>);
template void for_each(Cuda, Index, nufft::loops::MixTerms<nufft::most_terms, 1>);

}  // namespace ff
