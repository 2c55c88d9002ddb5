// FFTs between coil images and zero-padded grids [cell, coil]. A grid has padded_coil_batch values
// in each cell.
#pragma once

#include <functional>
#include <map>

#include "kernels/mri/nufft/line_pass.hpp"

namespace ff::nufft {

/// The images of one coil batch. With maps [coil, (set,) z, y, x], `images` is [(set,) z, y, x],
/// and each coil sees the sum of those times its maps. Without maps, it is [coil, z, y, x].
template <class T>
struct CoilImages {
  View<T> images;
  View<const Complex> maps;
  bool accumulate = false;  ///< with maps, a result is added to the images
  int frames = 1;           ///< with maps, `convolve` takes this many such images in a row
};

class GridTransform {
 public:
  /// Along each axis that has more than one cell, the pixels are multiplied by
  /// deapodization(n / cells), where n counts from the middle pixel. All are also multiplied by
  /// `scale`.
  GridTransform(Device device, Sides pixels, Sides cells, double scale = 1,
                const std::function<double(double)>& deapodization = {});

  /// Unnormalised, with the sign -1. Pixel n and frequency k lie at their indices modulo the cells.
  void forward(const CoilImages<const Complex>& from, const View<Complex>& grid) const;

  /// The adjoint of forward. It overwrites the grid.
  void inverse(const View<Complex>& grid, const CoilImages<Complex>& to) const;

  /// Runs forward, multiplies by a filter [middle, fast, slow], and runs inverse. The slow axis is
  /// never padded in memory, so `work` needs only as many planes as the image has. With the
  /// filter's `line_gains`, it spares the lines along the slow axis that give only zeros. Each
  /// frame has its own filter, gains and part of `work`.
  void convolve(const CoilImages<const Complex>& from, const View<const float>& filter,
                const View<const float>& line_gains, const View<Complex>& work,
                const CoilImages<Complex>& to) const;

  /// About the memory that a GPU takes for axes of awkward lengths, with two sizes of batch.
  static Index buffer_bytes(Sides cells, int coil_batch);

 private:
  template <class T>
  [[nodiscard]] ImageSide side_of(const CoilImages<T>& coils) const;

  struct Axes {
    std::unique_ptr<LineFft> slow;
    std::unique_ptr<LineFft> middle;  ///< absent in 2-D
    std::unique_ptr<LineFft> fast;
  };

  [[nodiscard]] const Axes& axes_for(int coils, int frames) const;

  Device device_;
  Sides pixels_;
  Sides cells_;
  Array<float> deapodization_;
  /// By the size of the coil batch and the frames, planned at first use.
  mutable std::map<std::pair<int, int>, Axes> axes_;
};

}  // namespace ff::nufft
