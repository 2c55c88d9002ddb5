#include "src/mri/sense.hpp"

namespace ff::mri {
namespace {

/// Arrays [coil, ...], of which each rank holds its share of the coils.
Space space_by_coil(Shape of_coil, Index coils, Device device, const Communicator& ranks) {
  of_coil.insert(of_coil.begin(), coils);
  Box box = whole_box(of_coil);
  box[0] = share_of({0, coils}, ranks.size(), ranks.rank());
  return {shape_of(box), device, ranks, of_coil, box};
}

}  // namespace

Sense::Sense(const Transform& transform, const View<const Complex>& maps, Index coils,
             const Communicator& ranks)
    : LinearOperator(maps.given()
                         ? Space{{maps.shape().begin() + 1, maps.shape().end()},
                                 transform.device(),
                                 Communicator::self()}
                         : space_by_coil(transform.image(), coils, transform.device(), ranks),
                     space_by_coil({transform.samples()}, coils, transform.device(), ranks)),
      transform_(transform),
      maps_(maps) {}

void Sense::weighted_adjoint(const View<const Complex>& samples, const View<const float>& weights,
                             const View<Complex>& images) const {
  transform_.adjoint(samples, weights, maps_, images);
  if (maps_.given()) range().holders.allreduce(images);
}

void Sense::do_forward(const View<const Complex>& images, const View<Complex>& samples) {
  transform_.forward(images, maps_, samples);
}

void Sense::do_adjoint(const View<const Complex>& samples, const View<Complex>& images) {
  weighted_adjoint(samples, {}, images);
}

CoilNormal::CoilNormal(const NormalTransform& transform, const View<const Complex>& maps,
                       const Shape& unknowns, Device device, const Communicator& ranks)
    : NormalOperator(
          {{2 * element_count(unknowns)}, device, maps.given() ? Communicator::self() : ranks}),
      transform_(transform),
      maps_(maps),
      unknowns_(unknowns),
      ranks_(ranks) {}

void CoilNormal::apply(const View<const float>& x, const View<float>& y) {
  transform_.apply(floats_as<const Complex>(x, unknowns_), maps_, floats_as<Complex>(y, unknowns_));
  if (maps_.given()) ranks_.allreduce(y);
}

}  // namespace ff::mri
