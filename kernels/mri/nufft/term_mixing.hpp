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

/// For at most that many terms. With loops of a fixed length, a cell's terms stay in registers.
template <int Most>
struct MixTerms {
  TermPairs pairs;
  const float* filters;
  Index cells;
  Index coils;
  Cx* grids;
  FF_HD void operator()(Index i) const {
    const float* const at_cell = filters + i / coils;
    Cx given[Most] = {};
    for (Index l = 0; l < Most; ++l) {
      if (l < pairs.terms) given[l] = grids[l * cells * coils + i];
    }
    for (Index k = 0; k < pairs.terms; ++k) {
      Cx sum{};
      for (Index l = 0; l < Most; ++l) {
        if (l >= pairs.terms) continue;
        const Index row = k > l ? k : l;
        const Index column = k > l ? l : k;
        const float re = at_cell[TermPairs::real_part(row, column) * cells];
        const float im =
            pairs.is_real || k == l ? 0 : at_cell[pairs.imaginary_part(row, column) * cells];
        sum += Cx{re, k > l ? im : -im} * given[l];
      }
      grids[k * cells * coils + i] = sum;
    }
  }
};

}  // namespace loops
}  // namespace ff::nufft
