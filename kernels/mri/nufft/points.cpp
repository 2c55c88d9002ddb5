#include "kernels/mri/nufft/points.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

template <class Real>
Index make_points(const View<const Real>& coordinates, const KPoint& scale, double limit,
                  const View<KPoint>& points) {
  ensure(coordinates.extent(0) == points.size(), "each sample has a point");
  return static_cast<Index>(
      sum_over(points.device(), points.size(),
               loops::MakePoint<Real>{coordinates.data(), coordinates.extent(1), scale, limit,
                                      points.data()}));
}

template Index make_points(const View<const float>&, const KPoint&, double, const View<KPoint>&);
template Index make_points(const View<const double>&, const KPoint&, double, const View<KPoint>&);

void weigh_samples(const View<const float>& weights, const View<Complex>& samples) {
  for_each(samples.device(), weights.size(),
           loops::WeighSample{weights.data(), weights.size(), samples.extent(0), cx(samples)});
}

}  // namespace ff::nufft
