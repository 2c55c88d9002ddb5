#include "kernels/solve/fista_steps.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff {

double finish_gradient(const View<const float>& x, const View<const float>& b, float ridge,
                       const View<float>& product) {
  ensure(x.size() == product.size() && b.size() == product.size(), "a gradient's parts must match");
  return sum_over(x.device(), x.size(),
                  loops::FinishGradient{x.data(), b.data(), ridge, product.data()});
}

void extrapolate(const View<const float>& next, float lead, const View<float>& solution,
                 const View<float>& ahead) {
  for_each(next.device(), next.size(),
           loops::Extrapolate{next.data(), lead, solution.data(), ahead.data()});
}

}  // namespace ff
