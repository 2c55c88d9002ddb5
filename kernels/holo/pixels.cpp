#include "kernels/holo/pixels.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::holo {

void arrange_rays(const Rays& rays, const View<Complex>& plane) {
  ensure(plane.size() == element_count(rays.hogels.plane()), "a plane must hold its hogels");
  for_each(plane.device(), plane.size(), loops::ArrangeRays{rays, cx(plane)});
}

void add_hogel_intensities(const Hogels& hogels, const View<const Complex>& field, float weight,
                           const View<float>& picture) {
  ensure(field.size() == picture.size() * hogels.views(), "a picture has a pixel per hogel");
  for_each(field.device(), picture.size(),
           loops::HogelIntensities{hogels, cx(field), weight, picture.data()});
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
