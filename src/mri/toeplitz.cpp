#include "src/mri/toeplitz.hpp"

#include "kernels/mri/nufft/point_spread.hpp"
#include "kernels/mri/nufft/sample_weights.hpp"

namespace ff::mri {
namespace {

using nufft::Sides;

/// The point-spread function t on `cells`, with m = 0 in the middle, times sqrt(V). Each orthant of
/// -N <= m < N is an adjoint NUFFT of the image's size N, so no oversampled grid of 4 N is needed.
Array<Complex> point_spread(const Grid& grid, const View<const KPoint>& trajectory,
                            const View<const float>& weights, Sides cells) {
  const Device device = trajectory.device();
  const Sides pixels = grid.pixels();
  const bool slice = grid.dimensions() == 2;
  const Nufft transform(grid, trajectory, 1);
  const Array<Complex> samples({1, trajectory.size()}, device);
  const Array<Complex> orthant({1, pixels.count()}, device);
  Array<Complex> whole = zeros<Complex>({cells.count()}, device);
  for (int number = 0; number < (slice ? 4 : 8); ++number) {
    const Sides first{(number & 1) * -pixels.slow, (number >> 2 & 1) * -pixels.middle,
                      (number >> 1 & 1) * -pixels.fast};
    const auto shift = [&](int Sides::* axis) {
      const int middle_pixel = first.*axis + pixels.*axis / 2;
      return static_cast<double>(middle_pixel);
    };
    const double slow = shift(&Sides::slow);
    nufft::shifted_weights(
        trajectory, weights,
        {shift(&Sides::fast), slice ? slow : shift(&Sides::middle), slice ? 0 : slow}, samples);
    transform.adjoint(samples, {}, {}, orthant);
    place_block(
        orthant, pixels,
        {cells.slow / 2 + first.slow, cells.middle / 2 + first.middle, cells.fast / 2 + first.fast},
        whole, cells);
  }
  return whole;
}

/// The sum of the weights on each cell, over V.
Array<float> mask_of(const Grid& grid, const View<const KPoint>& trajectory,
                     const View<const float>& weights) {
  const Device device = trajectory.device();
  const Index count = grid.cells().count();
  const Array<Complex> ones({1, trajectory.size()}, device);
  const Array<Complex> sums({count}, device);
  nufft::shifted_weights(trajectory, {}, {}, ones);
  plan_gridding(grid, trajectory, 1)->spread(ones, weights, sums);
  Array<float> mask({count}, device);
  real_filter(sums, grid.cells(), 1 / static_cast<float>(count), mask);
  return mask;
}

Sides convolution_cells(const Grid& grid) {
  return grid.is_lattice() ? grid.cells() : nufft::cells_for(grid.image(), 2);
}

Array<float> filter_of(const Grid& grid, const View<const KPoint>& trajectory,
                       const View<const float>& weights, Sides cells) {
  const Device device = trajectory.device();
  const Array<Complex> spread = point_spread(grid, trajectory, weights, cells);
  const Array<Complex> spectrum({cells.count()}, device);
  nufft::GridTransform(device, cells, cells).forward({spread, {}}, spectrum);
  Array<float> filter({cells.count()}, device);
  const double scale = 1 / std::sqrt(static_cast<double>(grid.pixels().count())) /
                       static_cast<double>(cells.count());
  real_filter(spectrum, cells, static_cast<float>(scale), filter);
  return filter;
}

Index work_cells(Sides pixels, Sides cells) {
  return Index{pixels.slow} * cells.middle * cells.fast;
}

}  // namespace

Toeplitz::Toeplitz(const Grid& grid, const View<const KPoint>& trajectory,
                   const View<const float>& weights, int coil_batch)
    : coil_batch_(coil_batch),
      cells_(convolution_cells(grid)),
      filter_(grid.is_lattice() ? mask_of(grid, trajectory, weights)
                                : filter_of(grid, trajectory, weights, cells_)),
      transform_(trajectory.device(), grid.pixels(), cells_),
      work_({work_cells(grid.pixels(), cells_),
             nufft::padded_coil_batch(trajectory.device(), coil_batch)},
            trajectory.device()) {
  if (!grid.is_lattice() || cells_.middle == 1) return;
  line_gains_ = Array<float>({Index{cells_.middle} * cells_.fast}, trajectory.device());
  nufft::sum_lines(filter_, line_gains_);
}

void Toeplitz::apply(const View<const Complex>& from, const View<const Complex>& maps,
                     const View<Complex>& to) const {
  const Index coils = (maps.given() ? maps : from).extent(0);
  if (coils == 0) zero_bytes(to.data(), to.device(), to.bytes());
  for (const Range batch : split_range({0, coils}, coil_batch_)) {
    transform_.convolve(batch_of(from, maps, batch), filter_, line_gains_, work_,
                        batch_of(to, maps, batch));
  }
}

Grid Toeplitz::grid_for(const Shape& image, Index samples, double tolerance) {
  return Grid::for_tolerance(image, samples, std::max(tolerance / 10, 1e-5));
}

Index Toeplitz::bytes(const Grid& grid, Index samples, int coil_batch) {
  constexpr Index value = sizeof(Complex);
  const Sides cells = convolution_cells(grid);
  const Index spreading =
      Nufft::bytes(grid, samples, 1) + (samples + grid.pixels().count() + cells.count()) * value;
  const Index complex_cells =
      std::max(2 * cells.count(), work_cells(grid.pixels(), cells) * coil_batch);
  return std::max(spreading, complex_cells * value + cells.count() * Index{sizeof(float)}) +
         nufft::GridTransform::buffer_bytes(cells, coil_batch);
}

}  // namespace ff::mri
