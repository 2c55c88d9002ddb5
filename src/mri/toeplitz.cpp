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

/// The sum of the weights on each cell.
Array<Complex> lattice_sums(const Grid& grid, const View<const KPoint>& trajectory,
                            const View<const float>& weights) {
  const Array<Complex> ones({1, trajectory.size()}, trajectory.device());
  Array<Complex> sums({grid.cells().count()}, trajectory.device());
  nufft::shifted_weights(trajectory, {}, {}, ones);
  plan_gridding(grid, trajectory, 1)->spread(ones, weights, sums);
  return sums;
}

Array<Complex> spectrum_of(const Array<Complex>& spread, Sides cells) {
  Array<Complex> spectrum({cells.count()}, spread.device());
  nufft::GridTransform(spread.device(), cells, cells).forward({spread, {}}, spectrum);
  return spectrum;
}

Index work_cells(Sides pixels, Sides cells) {
  return Index{pixels.slow} * cells.middle * cells.fast;
}

}  // namespace

Sides convolution_cells(const Grid& grid) {
  return grid.is_lattice() ? grid.cells() : nufft::cells_for(grid.image(), 2);
}

Array<float> toeplitz_filter(const Grid& grid, const View<const KPoint>& trajectory,
                             const View<const float>& weights, FilterOrder order) {
  const Sides cells = convolution_cells(grid);
  const Array<Complex> spectrum =
      grid.is_lattice() ? lattice_sums(grid, trajectory, weights)
                        : spectrum_of(point_spread(grid, trajectory, weights, cells), cells);
  const double gain = grid.is_lattice() ? 1 : std::sqrt(static_cast<double>(grid.pixels().count()));
  Array<float> filter({cells.count()}, trajectory.device());
  // With one plane, there is nothing to transpose.
  real_filter(
      spectrum,
      order == FilterOrder::of_cells ? Sides{1, cells.slow * cells.middle, cells.fast} : cells,
      static_cast<float>(1 / gain / static_cast<double>(cells.count())), filter);
  return filter;
}

Toeplitz::Toeplitz(const Grid& grid, const View<const KPoint>& trajectory,
                   const View<const float>& weights, int coil_batch, const Toeplitz* sibling)
    : coil_batch_(coil_batch),
      cells_(convolution_cells(grid)),
      filter_(toeplitz_filter(grid, trajectory, weights, FilterOrder::to_convolve)) {
  const Device device = trajectory.device();
  work_ =
      sibling != nullptr
          ? sibling->work_
          : std::make_shared<const WorkSpace>(WorkSpace{
                {device, grid.pixels(), cells_},
                {{work_cells(grid.pixels(), cells_), nufft::padded_coil_batch(device, coil_batch)},
                 device}});
  if (!grid.is_lattice() || cells_.middle == 1) return;
  line_gains_ = Array<float>({Index{cells_.middle} * cells_.fast}, trajectory.device());
  nufft::sum_lines(filter_, line_gains_);
}

void Toeplitz::apply(const View<const Complex>& from, const View<const Complex>& maps,
                     const View<Complex>& to) const {
  const Index coils = (maps.given() ? maps : from).extent(0);
  if (coils == 0) zero_bytes(to.data(), to.device(), to.bytes());
  for (const Range batch : split_range({0, coils}, coil_batch_)) {
    work_->transform.convolve(batch_of(from, maps, batch), filter_, line_gains_, work_->cells,
                              batch_of(to, maps, batch));
  }
}

Grid Toeplitz::grid_for(const Shape& image, Index samples, double tolerance) {
  return Grid::for_tolerance(image, samples, std::max(tolerance / 10, 1e-5));
}

Index Toeplitz::filter_bytes(const Grid& grid) {
  const Sides cells = convolution_cells(grid);
  return (cells.count() + Index{cells.middle} * cells.fast) * Index{sizeof(float)};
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
