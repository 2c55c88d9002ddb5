#include "kernels/mri/nufft/term_mixing.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {
namespace {

template <int Most, int Coils>
void mix_up_to(TermPairs pairs, const View<const float>& filters, const View<Complex>& grids) {
  const Index threads = grids.extent(2) / Coils;
  for_each(
      grids.device(), grids.extent(1) * threads,
      loops::MixTerms<Most, Coils>{pairs, filters.data(), grids.extent(1), threads, cx(grids)});
}

}  // namespace

void mix_terms(TermPairs pairs, const View<const float>& filters, const View<Complex>& grids) {
  ensure(pairs.terms <= most_terms && filters.size() == pairs.filters() * grids.extent(1),
         "the filters must suit the terms and their grids");
  if (pairs.terms > usual_terms) return mix_up_to<most_terms, 1>(pairs, filters, grids);
  grids.extent(2) % 2 == 0 ? mix_up_to<usual_terms, 2>(pairs, filters, grids)
                           : mix_up_to<usual_terms, 1>(pairs, filters, grids);
}

}  // namespace ff::nufft
