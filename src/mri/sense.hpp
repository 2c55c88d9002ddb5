#pragma once

#include "src/mri/nufft.hpp"
#include "src/solve/linear_operator.hpp"

namespace ff::mri {

/// The SENSE operator: an image times each coil's map, and then the non-uniform FFT to that coil's
/// samples [coil, sample]. Ranks divide the coils, and all hold the image [z, y, x]. Without maps,
/// each coil has an image of its own, [coil, z, y, x], which its rank holds.
class Sense final : public LinearOperator<Complex> {
 public:
  /// The maps are this rank's share of the `coils`. They and the transform must outlive this.
  Sense(const Nufft& transform, const View<const Complex>& maps, Index coils,
        const Communicator& ranks);

  /// A^H (weights x samples), with a weight for each sample or none. Collective.
  void weighted_adjoint(const View<const Complex>& samples, const View<const float>& weights,
                        const View<Complex>& images) const;

 private:
  void do_forward(const View<const Complex>& images, const View<Complex>& samples) override;
  void do_adjoint(const View<const Complex>& samples, const View<Complex>& images) override;

  const Nufft& transform_;
  View<const Complex> maps_;
};

}  // namespace ff::mri
