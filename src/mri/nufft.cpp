#include "src/mri/nufft.hpp"

#include "kernels/mri/nufft/footprints.hpp"

namespace ff::mri {

Nufft::Nufft(const Grid& grid, const View<const KPoint>& trajectory, int coil_batch)
    : image_(grid.image()),
      samples_(trajectory.size()),
      coil_batch_(coil_batch),
      gridding_(plan_gridding(grid, trajectory, coil_batch)),
      transform_(trajectory.device(), grid.pixels(), grid.cells(),
                 1 / std::sqrt(static_cast<double>(grid.pixels().count())),
                 [&](double frequency) { return 1 / grid.apodization(frequency); }),
      cells_({grid.cells().count(), nufft::padded_coil_batch(trajectory.device(), coil_batch)},
             trajectory.device()) {}

void Nufft::forward(const View<const Complex>& images, const View<const Complex>& maps,
                    const View<Complex>& samples) const {
  add_forward(images, maps, {}, samples);
}

void Nufft::add_forward(const View<const Complex>& images, const View<const Complex>& maps,
                        const View<const float>& weights, const View<Complex>& samples) const {
  for (const Range batch : split_range({0, samples.extent(0)}, coil_batch_)) {
    transform_.forward(batch_of(images, maps, batch), cells_);
    gridding_->interpolate(cells_, weights, samples.part(batch));
  }
}

void Nufft::adjoint(const View<const Complex>& samples, const View<const float>& weights,
                    const View<const Complex>& maps, const View<Complex>& images) const {
  if (samples.extent(0) == 0) zero_bytes(images.data(), images.device(), images.bytes());
  for (const Range batch : split_range({0, samples.extent(0)}, coil_batch_)) {
    gridding_->spread(samples.part(batch), weights, cells_);
    transform_.inverse(cells_, batch_of(images, maps, batch));
  }
}

Index Nufft::bytes(const Grid& grid, Index samples, int coil_batch) {
  return grid.cells().count() * coil_batch * Index{sizeof(Complex)} +
         samples * nufft::sorting_bytes_per_sample +
         nufft::GridTransform::buffer_bytes(grid.cells(), coil_batch);
}

int choose_coil_batch(Device device, Index coils, int most) {
  if (device != Device::cpu) return static_cast<int>(std::clamp<Index>(coils, 1, most));
  // Finding a batch's interpolation weights costs about as much as two more coils in it.
  const auto cost = [&](int coil_batch) {
    return coils / coil_batch * (coil_batch + 2) +
           (coils % coil_batch == 0 ? 0 : nufft::padded_coil_batch(device, coils % coil_batch) + 2);
  };
  int best = 1;
  for (int coil_batch = 2; coil_batch <= most; coil_batch *= 2) {
    if (cost(coil_batch) < cost(best)) best = coil_batch;
  }
  return best;
}

Shape shape_of_cells(const Grid& grid) {
  const auto [slow, middle, fast] = grid.cells();
  return grid.dimensions() == 2 ? Shape{1, slow, fast} : Shape{slow, middle, fast};
}

void partial_adjoint(const Grid& grid, const View<const KPoint>& trajectory,
                     const View<const Complex>& samples, const View<const float>& weights,
                     Stop stop, const View<Complex>& host_grids) {
  const Device device = samples.device();
  const nufft::Sides sides = grid.cells();
  const auto gridding = plan_gridding(grid, trajectory, 1);
  const nufft::GridTransform transform(device, sides, sides);
  const Array<Complex> cells({sides.count()}, device);
  const Array<Complex> pixels({sides.count()}, device);
  for (const Range coil : split_range({0, samples.extent(0)}, 1)) {
    gridding->spread(samples.part(coil), weights, cells);
    if (stop == Stop::fft) transform.inverse(cells, {pixels, {}});
    const std::vector<Complex> values = download(stop == Stop::fft ? pixels : cells);
    // Either has its origin half a side from where it is wanted.
    Complex* to = host_grids.part(coil).data();
    for (Index row = 0; row < Index{sides.slow} * sides.middle; ++row) {
      const Index slow = (row / sides.middle + sides.slow / 2) % sides.slow;
      const Index middle = (row + sides.middle / 2) % sides.middle;
      const auto from = values.begin() + (slow * sides.middle + middle) * sides.fast;
      to = std::rotate_copy(from, from + sides.fast / 2, from + sides.fast, to);
    }
  }
}

}  // namespace ff::mri
