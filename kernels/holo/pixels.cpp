#include "kernels/holo/pixels.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::holo {

void arrange_rays(const Rays& rays, const View<Complex>& plane) {
  ensure(plane.size() == element_count(rays.hogels.plane()), "a plane must hold its hogels");
  for_each(plane.device(), plane.size(), loops::ArrangeRays{rays, cx(plane)});
}

void add_block_intensities(Blocks blocks, const View<const Complex>& field, float weight,
                           const View<float>& picture) {
  ensure(blocks.top + picture.extent(0) * blocks.down <= field.extent(0) &&
             blocks.left + picture.extent(1) * blocks.across <= field.extent(1),
         "a picture's blocks must lie in the field");
  for_each(field.device(), picture.size(),
           loops::BlockIntensities{blocks, cx(field), field.extent(1), picture.extent(1), weight,
                                   picture.data()});
}

void embed(const View<const Complex>& inner, Index top, Index left, const View<Complex>& outer) {
  ensure(top + inner.extent(0) <= outer.extent(0) && left + inner.extent(1) <= outer.extent(1),
         "a field must fit into the one around it");
  zero_bytes(outer.data(), outer.device(), outer.bytes());
  for_each(outer.device(), inner.size(),
           loops::Embed{cx(inner), inner.extent(1), cx(outer) + top * outer.extent(1) + left,
                        outer.extent(1)});
}

double mean_power(const View<const Complex>& field) {
  return dot(as_floats(field), as_floats(field)) / static_cast<double>(field.size());
}

void keep_phase(const View<const Complex>& from, float modulus, const View<Complex>& to) {
  ensure(from.size() == to.size(), "fields must have one size");
  for_each(to.device(), to.size(), loops::KeepPhase{cx(from), modulus, cx(to)});
}

double impose_moduli(const View<const Complex>& moduli, const View<Complex>& values) {
  ensure(moduli.size() == values.size(), "fields must have one size");
  return sum_over(values.device(), values.size(), loops::ImposeModuli{cx(moduli), cx(values)});
}

}  // namespace ff::holo
