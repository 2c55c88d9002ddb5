#include "kernels/solve/sparsity.hpp"

#include <algorithm>

#include "kernels/core/elementwise.hpp"

namespace ff {
namespace {

/// A power of two that scales `length` to about 1. In float32, the squares of values over 1e19
/// overflow and those under 1e-19 underflow. After scaling, that happens only to values too far
/// from `length` to matter.
float gain_to_one(float length) {
  return std::ldexp(1.0F, -std::clamp(std::ilogb(length), -126, 126));
}

}  // namespace

Voxels::Voxels(const Shape& shape, int floats_per_voxel, const std::vector<int>& coupled_axes)
    : count(element_count(shape)), parts(floats_per_voxel) {
  ensure(shape.size() <= most_axes, "a penalty takes an image of at most four axes");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    sides[axis] = shape[axis];
    for (std::size_t slower = 0; slower < axis; ++slower) strides[slower] *= shape[axis];
  }
  int component = 0;
  for (const int axis : coupled_axes) {
    ensure(axis >= 0 && axis < std::ssize(shape) && components[axis] == uncoupled,
           "a penalty names axes of its image, each once");
    components[axis] = component++;
  }
}

void reflect_pairs(const Voxels& voxels, const Lattice& lattice, const Reflection& reflection,
                   const View<float>& image) {
  const loops::ReflectPair body{voxels, lattice, reflection, image.data()};
  Index tasks = 1;
  for (int axis = 0; axis < Voxels::most_axes; ++axis) tasks *= body.tasks(axis);
  for_each(image.device(), tasks, body);
}

void soft_threshold(const Voxels& voxels, const Lattice& spared, float threshold,
                    const View<float>& image) {
  for_each(image.device(), voxels.count,
           loops::SoftThreshold{voxels, spared, threshold, gain_to_one(threshold), image.data()});
}

void subtract_divergence(const Voxels& voxels, const View<const float>& image,
                         const View<const float>& field, const View<const float>& after,
                         const View<const float>& mask, Bounds bounds, const View<float>& result) {
  for_each(image.device(), voxels.count,
           loops::SubtractDivergence{voxels, image.data(), field.data(), after.data(), mask.data(),
                                     bounds, result.data()});
}

void smooth_in_time(float step, float radius, const View<Complex>& field,
                    const View<Complex>& image) {
  for_each(image.device(), image.extent(1),
           loops::SmoothInTime{image.extent(0), image.extent(1), step, radius, gain_to_one(radius),
                               cx(field), cx(image)});
}

void add_gradient(const Voxels& voxels, const View<const float>& image,
                  const View<const float>& before, float step, float radius,
                  const View<float>& field) {
  for_each(image.device(), voxels.count,
           loops::AddGradient{voxels, image.data(), before.data(), step, radius,
                              gain_to_one(radius), field.data()});
}

}  // namespace ff
