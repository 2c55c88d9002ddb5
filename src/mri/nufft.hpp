// The MRI operator, from an image x of V voxels to sample j of coil c:
//   (A x)[c, j] = V^-1/2 sum_n S[c, n] x[n] exp(-2 pi i k[j] . n)
// S are the coil maps, k is in cycles per pixel, and n = index - floor(N / 2) along a side of N.
#pragma once

#include <optional>

#include "kernels/mri/nufft/grid_transform.hpp"
#include "kernels/mri/nufft/gridding.hpp"
#include "src/mri/transform.hpp"

namespace ff::mri {

using nufft::Grid;
using nufft::KPoint;
using Trajectory = std::vector<KPoint>;

/// Coils are transformed in batches of `coil_batch`, and a smaller one for the rest.
class Nufft final : public Transform {
 public:
  Nufft(const Grid& grid, const View<const KPoint>& trajectory, int coil_batch);

  void forward(const View<const Complex>& images, const View<const Complex>& maps,
               const View<Complex>& samples) const override;
  void adjoint(const View<const Complex>& samples, const View<const float>& weights,
               const View<const Complex>& maps, const View<Complex>& images) const override;

  /// Adds weights x (A images) to the samples. With no weights, it is `forward`.
  void add_forward(const View<const Complex>& images, const View<const Complex>& maps,
                   const View<const float>& weights, const View<Complex>& samples) const;

  [[nodiscard]] const Shape& image() const override { return image_; }
  [[nodiscard]] Index samples() const override { return samples_; }
  [[nodiscard]] Device device() const override { return cells_.device(); }

  /// The peak device memory, without the trajectory, for a batch from choose_coil_batch.
  static Index bytes(const Grid& grid, Index samples, int coil_batch);

 private:
  Shape image_;
  Index samples_;
  int coil_batch_;
  std::unique_ptr<nufft::Gridding> gridding_;
  nufft::GridTransform transform_;
  Array<Complex> cells_;
};

/// The fastest number of coils to transform at once, out of `coils`, and at most `most`.
int choose_coil_batch(Device device, Index coils, int most = nufft::largest_coil_batch);

/// Selects the coils `batch`: of the maps if they are given, and otherwise of the images.
template <class T>
nufft::CoilImages<T> batch_of(const View<T>& images, const View<const Complex>& maps, Range batch) {
  if (!maps.given()) return {images.part(batch), {}};
  return {images, maps.part(batch), batch.begin > 0};
}

/// The step of the adjoint after which partial_adjoint stops. Both come before deapodization.
enum class Stop : std::uint8_t { convolution, fft };

/// The cells of a grid as [z, y, x].
Shape shape_of_cells(const Grid& grid);

/// Fills each coil's oversampled grid [coil, z, y, x] as it is part-way through the adjoint:
/// unscaled, and for a kernel whose peak is 1. After the convolution k = 0 lies in the middle;
/// after the FFT n = 0 lies at index 0.
void partial_adjoint(const Grid& grid, const View<const KPoint>& trajectory,
                     const View<const Complex>& samples, const View<const float>& weights,
                     Stop stop, const View<Complex>& host_grids);

}  // namespace ff::mri
