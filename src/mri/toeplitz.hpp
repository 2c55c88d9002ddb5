// For each coil, A^H w A is a convolution with the point-spread function
//   t[m] = (1 / V) sum_j w[j] exp(2 pi i k[j] . m),
// so FFTs on a grid of twice the image's size apply it with no gridding. w are the samples'
// weights, m is an offset in pixels, and the other symbols are as in nufft.hpp.
#pragma once

#include "src/mri/nufft.hpp"
#include "src/solve/normal_equations.hpp"

namespace ff::mri {

class Toeplitz {
 public:
  /// The point-spread function is found on `grid`.
  Toeplitz(const Grid& grid, const View<const KPoint>& trajectory, const View<const float>& weights,
           int coil_batch);

  /// Applies A^H w A, summed over the given coils alone. Images and maps are as for Nufft.
  void apply(const View<const Complex>& from, const View<const Complex>& maps,
             const View<Complex>& to) const;

  /// A grid for the point-spread function. It is up to ten times as exact as `tolerance`, since a
  /// solve amplifies its error about that much.
  static Grid grid_for(const Shape& image, Index samples, double tolerance);

  /// The peak device memory, without the trajectory and the weights, for a batch from
  /// choose_coil_batch.
  static Index bytes(const Grid& grid, Index samples, int coil_batch);

 private:
  int coil_batch_;
  nufft::Sides cells_;
  Array<float> filter_;
  nufft::GridTransform transform_;
  Array<Complex> work_;
};

/// A^H w A over all ranks' coils. With maps, the unknown is one image, which every rank holds, and
/// the ranks' terms are summed. Without, each rank holds the images of its own coils.
class CoilNormal final : public NormalOperator {
 public:
  /// `unknowns` is the shape of this rank's images. `toeplitz` and the maps must outlive this.
  CoilNormal(const Toeplitz& toeplitz, const View<const Complex>& maps, const Shape& unknowns,
             Device device, const Communicator& ranks);

  void apply(const View<const float>& x, const View<float>& y) override;

 private:
  const Toeplitz& toeplitz_;
  View<const Complex> maps_;
  Shape unknowns_;
  Communicator ranks_;
};

}  // namespace ff::mri
