#include "kernels/core/sparsity.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff {

void reflect_pairs(const Voxels& voxels, const Lattice& lattice, const Reflection& reflection,
                   const View<float>& image) {
  const loops::ReflectPair body{voxels, lattice, reflection, image.data()};
  for_each(image.device(), body.tasks(0) * body.tasks(1) * body.tasks(2), body);
}

void soft_threshold(const Voxels& voxels, const Lattice& spared, float threshold,
                    const View<float>& image) {
  for_each(image.device(), voxels.count(),
           loops::SoftThreshold{voxels, spared, threshold, image.data()});
}

void subtract_divergence(const Voxels& voxels, const View<const float>& image,
                         const View<const float>& field, const View<const float>& mask,
                         Bounds bounds, const View<float>& result) {
  for_each(image.device(), voxels.count(),
           loops::SubtractDivergence{voxels, image.data(), field.data(), mask.data(), bounds,
                                     result.data()});
}

void add_gradient(const Voxels& voxels, const View<const float>& image, float step, float radius,
                  const View<float>& field) {
  for_each(image.device(), voxels.count(),
           loops::AddGradient{voxels, image.data(), step, radius, field.data()});
}

}  // namespace ff
