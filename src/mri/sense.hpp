#pragma once

#include "src/mri/transform.hpp"
#include "src/solve/normal_equations.hpp"

namespace ff::mri {

/// The SENSE operator: an image times each coil's map, and then the non-uniform FFT to that coil's
/// samples [coil, sample]. Ranks divide the coils, and all hold the image [(set,) z, y, x]. Without
/// maps, each coil has an image of its own, [coil, z, y, x], which its rank holds.
class Sense final : public LinearOperator<Complex> {
 public:
  /// The maps are this rank's share of the `coils`. They and the transform must outlive this.
  Sense(const Transform& transform, const View<const Complex>& maps, Index coils,
        const Communicator& ranks);

  /// A^H (weights x samples), with a weight for each sample or none. Collective.
  void weighted_adjoint(const View<const Complex>& samples, const View<const float>& weights,
                        const View<Complex>& images) const;

 private:
  void do_forward(const View<const Complex>& images, const View<Complex>& samples) override;
  void do_adjoint(const View<const Complex>& samples, const View<Complex>& images) override;

  const Transform& transform_;
  View<const Complex> maps_;
};

/// A^H w A over all ranks' coils. With maps, the unknown is one image, which every rank holds, and
/// the ranks' terms are summed. Without, each rank holds the images of its own coils.
class CoilNormal final : public NormalOperator {
 public:
  /// `unknowns` is the shape of this rank's images. `transform` and the maps must outlive this.
  CoilNormal(const NormalTransform& transform, const View<const Complex>& maps,
             const Shape& unknowns, Device device, const Communicator& ranks);

  void apply(const View<const float>& x, const View<float>& y) override;

 private:
  const NormalTransform& transform_;
  View<const Complex> maps_;
  Shape unknowns_;
  Communicator ranks_;
};

}  // namespace ff::mri
