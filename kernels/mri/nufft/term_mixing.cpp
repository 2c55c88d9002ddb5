#include "kernels/mri/nufft/term_mixing.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

void mix_terms(TermPairs pairs, const View<const float>& filters, const View<Complex>& grids) {
  ensure(pairs.terms <= most_terms && filters.size() == pairs.filters() * grids.extent(1),
         "the filters must suit the terms and their grids");
  for_each(grids.device(), grids.extent(1) * grids.extent(2),
           loops::MixTerms{pairs, filters.data(), grids.extent(1), grids.extent(2), cx(grids)});
}

}  // namespace ff::nufft
