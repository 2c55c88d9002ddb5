// The middle step of A^H A in a temporal subspace: at each frequency, a Hermitian matrix mixes the
// terms' spectra.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff::nufft {

constexpr Index most_terms = 16;
constexpr Index usual_terms = 6;

/// Where the matrices T keep entry (k, l), for k >= l, among real filters. The imaginary parts
/// follow all real ones, and the diagonal has none.
struct TermPairs {
  Index terms;
  bool is_real;

  [[nodiscard]] FF_HD static Index real_part(Index k, Index l) { return k * (k + 1) / 2 + l; }
  [[nodiscard]] FF_HD Index imaginary_part(Index k, Index l) const {
    return real_part(terms, 0) + real_part(k - 1, l);
  }
  [[nodiscard]] Index filters() const { return is_real ? real_part(terms, 0) : terms * terms; }
};

/// grids[k] = sum over l of T[k, l] grids[l], for `filters` [pair, cell] and grids [term, cell,
/// coil].
void mix_terms(TermPairs pairs, const View<const float>& filters, const View<Complex>& grids);

namespace loops {

/// A thread takes `Coils` neighbouring coils of a cell, in one load for each of at most `Most`
/// terms. With loops of a fixed length, those stay in registers.
template <int Most, int Coils>
struct MixTerms {
  struct alignas(Coils * sizeof(Cx)) Values {
    Cx of_coil[Coils];
  };

  TermPairs pairs;
  const float* filters;
  Index cells;
  Index threads;  ///< of a cell
  Cx* grids;

  FF_HD void operator()(Index i) const { pairs.is_real ? mix<true>(i) : mix<false>(i); }

  template <bool Real>
  FF_HD void mix(Index i) const {
    const float* const at_cell = filters + i / threads;
    Values* const own = reinterpret_cast<Values*>(grids) + i;
    Values given[Most] = {};
    Values sums[Most] = {};
    for (int k = 0; k < Most; ++k) {
      if (k < pairs.terms) given[k] = own[k * cells * threads];
    }
    for (int k = 0; k < Most; ++k) {
      const bool used = k < pairs.terms;
      for (int l = 0; l <= k; ++l) {
        const float re = used ? at_cell[TermPairs::real_part(k, l) * cells] : 0;
        const float im = !Real && used && l < k ? at_cell[pairs.imaginary_part(k, l) * cells] : 0;
        for (int coil = 0; coil < Coils; ++coil) {
          const Cx earlier = given[l].of_coil[coil];
          const Cx later = given[k].of_coil[coil];
          sums[k].of_coil[coil] += Real ? re * earlier : Cx{re, im} * earlier;
          if (l < k) sums[l].of_coil[coil] += Real ? re * later : Cx{re, -im} * later;
        }
      }
    }
    for (int k = 0; k < Most; ++k) {
      if (k < pairs.terms) own[k * cells * threads] = sums[k];
    }
  }
};

}  // namespace loops
}  // namespace ff::nufft
