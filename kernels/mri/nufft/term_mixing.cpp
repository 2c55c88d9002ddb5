#include "kernels/mri/nufft/term_mixing.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

void mix_terms(TermPairs pairs, const View<const float>& filters, const View<Complex>& grids) {
  ensure(pairs.terms <= most_terms && filters.size() == pairs.filters() * grids.extent(1),
         "the filters must suit the terms and their grids");
  const auto mix = [&]<int Most>(loops::MixTerms<Most> body) {
    body = {pairs, filters.data(), grids.extent(1), grids.extent(2), cx(grids)};
    for_each(grids.device(), body.cells * body.coils, body);
  };
  pairs.terms <= usual_terms ? mix(loops::MixTerms<usual_terms>{})
                             : mix(loops::MixTerms<most_terms>{});
}

}  // namespace ff::nufft
