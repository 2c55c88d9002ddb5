#include "kernels/mri/coils/eigenvectors.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

void top_eigenvectors(const View<const Complex>& matrices, const Crop& crop, Index first_voxel,
                      const View<Complex>& conjugates) {
  const auto leading = static_cast<int>(matrices.extent(2));
  const auto sets = static_cast<int>(conjugates.extent(1));
  ensure(sets <= leading && leading <= most_leading_coils, "an eigenvector must fit in registers");
  for_each(matrices.device(), matrices.extent(0),
           loops::TopEigenvectors{cx(matrices), matrices.extent(1), leading, sets, crop,
                                  first_voxel, cx(conjugates)});
}

void normalize_vectors(const View<const Complex>& measures, const View<Complex>& vectors) {
  for_each(vectors.device(), vectors.extent(0),
           loops::NormalizeVector{cx(measures), measures.extent(0), vectors.extent(0),
                                  vectors.extent(1), cx(vectors)});
}

void place_maps(const View<const Complex>& values, Index first_voxel, const View<Complex>& maps) {
  if (values.size() == 0) return;
  const Index sets = values.extent(2);
  for_each(maps.device(), values.size(),
           loops::PlaceMap{cx(values), values.extent(1), sets, maps.size() / maps.extent(0) / sets,
                           cx(maps) + first_voxel});
}

}  // namespace ff::nufft
