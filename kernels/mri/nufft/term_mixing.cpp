#include "kernels/mri/nufft/term_mixing.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {
namespace {

template <int Most>
void mix_up_to(TermPairs pairs, const View<const float>& filters, const View<Complex>& grids) {
  for_each(
      grids.device(), grids.extent(1) * grids.extent(2),
      loops::MixTerms<Most>{pairs, filters.data(), grids.extent(1), grids.extent(2), cx(grids)});
}

}  // namespace

void mix_terms(TermPairs pairs, const View<const float>& filters, const View<Complex>& grids) {
  ensure(pairs.terms <= most_terms && filters.size() == pairs.filters() * grids.extent(1),
         "the filters must suit the terms and their grids");
  pairs.terms <= usual_terms ? mix_up_to<usual_terms>(pairs, filters, grids)
                             : mix_up_to<most_terms>(pairs, filters, grids);
}

}  // namespace ff::nufft
