#include "src/solve/normal_equations.hpp"

namespace ff {

double largest_eigenvalue(NormalOperator& op) {
  constexpr int steps = 20;
  const Space& space = op.space();
  const Array<float> vector(space.shape, space.device);
  const Array<float> product = zeros<float>(space.shape, space.device);
  add_noise(1, 0, space.holders.rank(), product);
  double length = std::sqrt(space.inner(product, product));
  for (int step = 0; step < steps && length > 0; ++step) {
    axpby(static_cast<float>(1 / length), product, 0, vector);
    op.apply(vector, product);
    length = std::sqrt(space.inner(product, product));
  }
  return length;
}

}  // namespace ff
