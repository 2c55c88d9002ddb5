// Interpolation from a grid to samples at k-space points, and its transpose, spreading.
//
// A grid is [cell, coil]: it holds a batch of up to 16 coils side by side, which share each
// sample's weights. k = 0 lies at cell 0.
#pragma once

#include <memory>

#include "kernels/core/array.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

constexpr int largest_coil_batch = 16;
constexpr Index most_samples = 2'000'000'000;

class Gridding {
 public:
  virtual ~Gridding() = default;

  /// Samples are [coil, sample], and the grid has padded_coil_batch values in each cell. Where
  /// weights are given, it adds the weighted values to the samples, and otherwise it overwrites
  /// them.
  virtual void interpolate(const View<const Complex>& grid, const View<const float>& weights,
                           const View<Complex>& samples) const = 0;

  /// Overwrites the grid. Each sample counts with its weight, where weights are given.
  virtual void spread(const View<const Complex>& samples, const View<const float>& weights,
                      const View<Complex>& grid) const = 0;
};

/// The plan is tuned for `coil_batch` coils in a call, but takes other numbers too. It lives on the
/// trajectory's device, and keeps no reference to the trajectory.
std::unique_ptr<Gridding> plan_gridding(const Grid& grid, const View<const KPoint>& trajectory,
                                        int coil_batch);

std::unique_ptr<Gridding> plan_gridding(Cuda, const Grid& grid,
                                        const View<const KPoint>& trajectory, int coil_batch);

/// The samples' numbers in the order in which a plan visits them. Gridding is fastest for a
/// trajectory in that order.
std::vector<std::uint32_t> gridding_order(const Grid& grid, const View<const KPoint>& trajectory);

/// The side of a column of samples on a GPU, whose threads hold widest_kernel cells along each
/// axis.
inline int column_side(const Grid& grid) {
  return widest_kernel + 1 - grid.width();
}

/// Calls work(std::integral_constant<int, width>).
template <int Width = narrowest_kernel, class Work>
void with_width(int width, Work work) {
  if (width == Width) return work(std::integral_constant<int, Width>());
  if constexpr (Width < widest_kernel) with_width<Width + 1>(width, work);
}

}  // namespace ff::nufft
