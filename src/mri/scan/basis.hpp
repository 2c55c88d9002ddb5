// A temporal subspace: the image at time t is x_t = sum over k of B[k, t] a_k.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::mri {

struct Basis {
  /// From [term, time], or its transpose, apart from axes of length 1. Throws InputError unless it
  /// is a finite matrix with at most `most_times`, and no term is all zeros.
  Basis(const ArraySource& array, Index most_times);

  [[nodiscard]] Complex at(Index term, Index time) const { return values[term * times + time]; }
  [[nodiscard]] bool is_real() const;

  /// The mean of |B|^2.
  [[nodiscard]] double power() const;

  std::string name;
  Index terms = 1;
  Index times = 1;
  std::vector<Complex> values;  ///< [term, time]
};

}  // namespace ff::mri
