#include "kernels/mri/nufft/field_terms.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

void modulate(const TermFactors& factors, const View<const Complex>& from, const View<Complex>& to,
              bool accumulate) {
  const Index count = factors.points.size();
  const Index rows = to.size() / count;
  for_each(to.device(), ceil_div(rows, loops::Modulate::rows_at_once) * count,
           loops::Modulate{factors.points.data(), count, rows, factors.profile.data(),
                           factors.coefficient, factors.conjugate, accumulate, factors.order.data(),
                           cx(from), cx(to)});
}

void weigh_by_profile(const View<const TermPoint>& points, const View<const float>& profile,
                      const View<const float>& weights, const View<const std::uint32_t>& order,
                      const View<float>& product) {
  for_each(product.device(), product.size(),
           loops::WeighByProfile{points.data(), profile.data(), weights.data(), order.data(),
                                 product.data()});
}

}  // namespace ff::nufft
