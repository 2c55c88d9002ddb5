// FISTA's vector arithmetic, in as few passes over memory as it can take.
#pragma once

#include "kernels/core/array.hpp"

namespace ff {

/// From product = M x: product += ridge x - b. Returns <x, M x - 2 b>.
double finish_gradient(const View<const float>& x, const View<const float>& b, float ridge,
                       const View<float>& product);

/// ahead = next + lead (next - solution), and solution = next.
void extrapolate(const View<const float>& next, float lead, const View<float>& solution,
                 const View<float>& ahead);

namespace loops {

struct FinishGradient {
  const float* x;
  const float* b;
  float ridge;
  float* product;

  FF_HD double operator()(Index i) const {
    const float value = x[i];
    const float right = b[i];
    const float gradient = product[i] - right;
    product[i] = gradient + ridge * value;
    return value * (static_cast<double>(gradient) - right);
  }
};

struct Extrapolate {
  const float* next;
  float lead;
  float* solution;
  float* ahead;

  FF_HD void operator()(Index i) const {
    const float value = next[i];
    ahead[i] = (1 + lead) * value - lead * solution[i];
    solution[i] = value;
  }
};

}  // namespace loops
}  // namespace ff
