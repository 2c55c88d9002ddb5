// The penalties on movies in float64, at sampled outputs. A movie [frame, 1, 1, y, x] holds `white`
// values of stream 1, and `result` is what one prox with that weight has made of this rank's
// frames.
#pragma once

#include "src/solve/linear_operator.hpp"

namespace ff::jobs {

/// For the first call of temporal total variation with open ends.
double variation_error(const Space& movie, double weight, const View<const Complex>& result);

/// For the blocks of that side along the diagonal, without shifts.
double low_rank_error(const Space& movie, Index side, double weight,
                      const View<const Complex>& result);

}  // namespace ff::jobs
