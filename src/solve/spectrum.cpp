#include "src/solve/spectrum.hpp"

#include <Eigen/Eigenvalues>

#include "kernels/core/matrix.hpp"

namespace ff {

namespace {

/// Rounding makes Lanczos vectors lose their orthogonality, and then moves the sums by some per
/// cent. So each is made orthogonal to the earlier ones, where all fit in this many values.
Index kept_vectors(Index values, Index steps) {
  constexpr Index most_kept_values = Index{1} << 24;
  return values * steps <= most_kept_values ? steps : 0;
}

}  // namespace

Index Spectrum::bytes(Index values, Index steps) {
  return (3 + kept_vectors(values, steps)) * values * Index{sizeof(Complex)};
}

Spectrum::Spectrum(NormalOperator& op, const View<const Complex>& vector, Index steps) {
  const Space& space = op.space();
  const double total = space.inner(as_floats(vector), as_floats(vector));
  if (total == 0) return;
  const Shape row{1, vector.size()};
  Array<Complex> previous = zeros<Complex>(row, space.device);
  Array<Complex> current(row, space.device);
  const Array<Complex> product(row, space.device);
  const Array<Complex> kept({kept_vectors(vector.size(), steps), vector.size()}, space.device);
  const Array<Complex> overlaps({steps}, space.device);
  axpby(static_cast<float>(1 / std::sqrt(total)), as_floats(vector), 0, as_floats(current));
  Eigen::VectorXd diagonal(steps);
  Eigen::VectorXd beside(steps);
  Index size = 0;
  for (double length = 0; size < steps;) {
    const View<float> next = as_floats(previous);
    op.apply(as_floats(current), as_floats(product));
    diagonal[size] = space.inner(as_floats(current), as_floats(product));
    axpby(1, as_floats(product), static_cast<float>(-length), next);
    axpby(static_cast<float>(-diagonal[size]), as_floats(current), 1, next);
    if (kept.size() > 0) {
      copy(current, kept.part({size, size + 1}));
      const View<const Complex> earlier = kept.part({0, size + 1});
      const View<Complex> along = overlaps.reshaped({1, size + 1});
      multiply({previous}, adjoint_of(earlier), along);
      multiply({along}, {earlier}, product);
      axpby(-1, as_floats(product), 1, next);
    }
    beside[size++] = length = std::sqrt(space.inner(next, next));
    if (length <= 1e-5 * diagonal[0]) break;  // what is left is rounding
    axpby(static_cast<float>(1 / length), next, 0, next);
    std::swap(previous, current);
  }
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(diagonal.head(size), beside.head(size - 1));
  for (Index i = 0; i < size; ++i) {
    nodes_.push_back(std::max(solver.eigenvalues()[i], 0.0));
    weights_.push_back(total * std::pow(solver.eigenvectors()(0, i), 2));
  }
}

}  // namespace ff
