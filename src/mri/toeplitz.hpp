// For each coil, A^H w A is a convolution with the point-spread function
//   t[m] = (1 / V) sum_j w[j] exp(2 pi i k[j] . m),
// so FFTs on a grid of twice the image's size apply it with no gridding. w are the samples'
// weights, m is an offset in pixels, and the other symbols are as in nufft.hpp. On a lattice t has
// the period of the image, so the FFTs have its size, and the filter between them is the sampling
// mask.
#pragma once

#include "src/mri/nufft.hpp"

namespace ff::mri {

/// The size of the FFTs, for a point-spread function that is found on `grid`.
nufft::Sides convolution_cells(const Grid& grid);

enum class FilterOrder : std::uint8_t { to_convolve, of_cells };

/// The transform of t, which is real, as [1, cell]. Weights may be negative.
Array<float> toeplitz_filter(const Grid& grid, const View<const KPoint>& trajectory,
                             const View<const float>& weights, FilterOrder order);

class Toeplitz final : public NormalTransform {
 public:
  /// The point-spread function is found on `grid`.
  Toeplitz(const Grid& grid, const View<const KPoint>& trajectory, const View<const float>& weights,
           int coil_batch);

  /// For images [frame, (set,) z, y, x], with maps. Each frame must then be `set` from an operator
  /// of one frame on such a grid. Small frames are transformed together, so that they fill a GPU.
  Toeplitz(const Grid& grid, Index frames, int coil_batch, Device device);

  void set(Index frame, const Toeplitz& own);

  void apply(const View<const Complex>& from, const View<const Complex>& maps,
             const View<Complex>& to) const override;

  /// A grid for the point-spread function. It is up to ten times as exact as `tolerance`, since a
  /// solve amplifies its error about that much.
  static Grid grid_for(const Shape& image, Index samples, double tolerance);

  /// The peak device memory, without the trajectory and the weights, for a batch from
  /// choose_coil_batch.
  static Index bytes(const Grid& grid, Index samples, int coil_batch);

  /// The same for that many frames, without the operators that they are set from.
  static Index bytes_of_frames(const Grid& grid, Index frames, int coil_batch, Device device);

 private:
  Toeplitz(const Grid& grid, Array<float> filters, int coil_batch);

  int coil_batch_;
  Array<float> filters_;     ///< [frame, cell]
  Array<float> line_gains_;  ///< only for a volume on a lattice, whose mask may lack whole lines
  nufft::GridTransform transform_;
  Array<Complex> work_;  ///< [frame, cell, coil]
};

}  // namespace ff::mri
