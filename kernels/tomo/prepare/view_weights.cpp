#include "kernels/tomo/prepare/view_weights.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::tomo {

void weigh_pixels(const View<const ViewRays>& rays, ScanWeights scan, float first_row,
                  const View<float>& projections) {
  ensure(rays.size() == projections.extent(0), "every view needs its rays");
  const Index rows = projections.extent(1);
  const Index columns = projections.extent(2);
  if (rows == 0) return;
  for (const Range views : split_range({0, rays.size()}, (Index{1} << 32) / (rows * columns))) {
    const View<float> part = projections.part(views);
    for_each(
        part.device(), part.size(),
        loops::WeighPixel{rays.part(views).data(), scan, first_row, static_cast<unsigned>(rows),
                          static_cast<unsigned>(columns), part.data()});
  }
}

void zero_outside(const Cylinder& cylinder, const View<float>& slab) {
  for_each(slab.device(), slab.size(),
           loops::ZeroOutside{cylinder, slab.extent(1), slab.extent(2), slab.data()});
}

}  // namespace ff::tomo
