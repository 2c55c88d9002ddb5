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

/// On the CPU, only as many as its caches hold.
Index frames_at_once(const Grid& grid, Index frames, Device device) {
  const Index enough = Index{1} << (device == Device::cpu ? 14 : 22);
  return std::clamp<Index>(
      std::min(frames, enough / work_cells(grid.pixels(), convolution_cells(grid))), 1, 64);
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
  Array<float> filter({1, cells.count()}, trajectory.device());
  // With one plane, there is nothing to transpose.
  real_filter(
      spectrum,
      order == FilterOrder::of_cells ? Sides{1, cells.slow * cells.middle, cells.fast} : cells,
      static_cast<float>(1 / gain / static_cast<double>(cells.count())), filter);
  return filter;
}

Toeplitz::Toeplitz(const Grid& grid, Array<float> filters, int coil_batch)
    : coil_batch_(coil_batch),
      filters_(std::move(filters)),
      transform_(filters_.device(), grid.pixels(), convolution_cells(grid)) {
  const Device device = filters_.device();
  const Sides cells = convolution_cells(grid);
  const Index frames = filters_.extent(0);
  work_ = Array<Complex>({frames_at_once(grid, frames, device), work_cells(grid.pixels(), cells),
                          nufft::padded_coil_batch(device, coil_batch)},
                         device);
  if (grid.is_lattice() && cells.middle > 1)
    line_gains_ = Array<float>({frames, Index{cells.middle} * cells.fast}, device);
}

Toeplitz::Toeplitz(const Grid& grid, const View<const KPoint>& trajectory,
                   const View<const float>& weights, int coil_batch)
    : Toeplitz(grid, toeplitz_filter(grid, trajectory, weights, FilterOrder::to_convolve),
               coil_batch) {
  if (line_gains_.given()) nufft::sum_lines(filters_, line_gains_);
}

Toeplitz::Toeplitz(const Grid& grid, Index frames, int coil_batch, Device device)
    : Toeplitz(grid, Array<float>({frames, convolution_cells(grid).count()}, device), coil_batch) {}

void Toeplitz::set(Index frame, const Toeplitz& own) {
  copy(own.filters_, filters_.part({frame, frame + 1}));
  if (line_gains_.given()) copy(own.line_gains_, line_gains_.part({frame, frame + 1}));
}

void Toeplitz::apply(const View<const Complex>& from, const View<const Complex>& maps,
                     const View<Complex>& to) const {
  const Index coils = (maps.given() ? maps : from).extent(0);
  if (coils == 0) zero_bytes(to.data(), to.device(), to.bytes());
  const bool several = filters_.extent(0) > 1;
  for (const Range frames : split_range({0, filters_.extent(0)}, work_.extent(0))) {
    for (const Range batch : split_range({0, coils}, coil_batch_)) {
      nufft::CoilImages source = batch_of(several ? from.part(frames) : from, maps, batch);
      nufft::CoilImages target = batch_of(several ? to.part(frames) : to, maps, batch);
      source.frames = target.frames = static_cast<int>(frames.size());
      transform_.convolve(source, filters_.part(frames),
                          line_gains_.given() ? line_gains_.part(frames) : View<float>(), work_,
                          target);
    }
  }
}

Grid Toeplitz::grid_for(const Shape& image, Index samples, double tolerance) {
  return Grid::for_tolerance(image, samples, std::max(tolerance / 10, 1e-5));
}

// The last frames may be fewer, and then have plans of their own.
Index Toeplitz::bytes_of_frames(const Grid& grid, Index frames, int coil_batch, Device device) {
  const Sides cells = convolution_cells(grid);
  const auto at_once = static_cast<int>(frames_at_once(grid, frames, device));
  return frames * (cells.count() + Index{cells.middle} * cells.fast) * Index{sizeof(float)} +
         work_cells(grid.pixels(), cells) * at_once * coil_batch * Index{sizeof(Complex)} +
         (at_once > 1 ? 2 : 1) * nufft::GridTransform::buffer_bytes(cells, at_once * coil_batch);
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
