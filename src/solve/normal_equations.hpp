// Least-squares problems |A x - y|^2, for methods that need only A^H A and A^H y. Complex unknowns
// count as pairs of floats.
#pragma once

#include "src/solve/linear_operator.hpp"

namespace ff {

class NormalOperator {
 public:
  virtual ~NormalOperator() = default;

  [[nodiscard]] const Space& space() const { return space_; }

  /// y = A^H A x, summed over the ranks that split A. Collective; allocates no arrays.
  virtual void apply(const View<const float>& x, const View<float>& y) = 0;

 protected:
  explicit NormalOperator(Space space) : space_(std::move(space)) {}

 private:
  Space space_;
};

struct NormalEquations {
  NormalOperator& op;
  View<const float> right_side;  ///< A^H y
  double data_squared;           ///< |y|^2, for reporting residuals
};

/// Estimates the largest eigenvalue of A^H A by power iteration, so it is a little too low.
double largest_eigenvalue(NormalOperator& op);

}  // namespace ff
