// Quadratic forms v^H f(M) v of a normal operator M, for any smooth f, from one Lanczos run (Golub
// and Meurant, Matrices, Moments and Quadrature, 2010).
#pragma once

#include "src/solve/normal_equations.hpp"

namespace ff {

/// How |v|^2 is spread over the eigenvalues of M, as the nodes and weights of a Gauss quadrature.
class Spectrum {
 public:
  /// Applies the operator up to `steps` times. Every rank holds the whole vector. Collective.
  Spectrum(NormalOperator& op, const View<const Complex>& vector, Index steps);

  /// The device memory that it takes while it is made.
  static Index bytes(Index values, Index steps);

  /// v^H f(M) v.
  template <class Function>
  [[nodiscard]] double sum(Function f) const {
    double total = 0;
    for (std::size_t i = 0; i < nodes_.size(); ++i) total += weights_[i] * f(nodes_[i]);
    return total;
  }

  /// v^H (M + shift I)^-power v.
  [[nodiscard]] double moment(double shift, int power) const {
    return sum([&](double m) { return std::pow(m + shift, -power); });
  }

  /// The largest eigenvalue that it has seen, or 0 for v = 0.
  [[nodiscard]] double largest() const { return nodes_.empty() ? 0 : nodes_.back(); }

 private:
  std::vector<double> nodes_;
  std::vector<double> weights_;
};

}  // namespace ff
