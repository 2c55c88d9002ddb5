#include "src/mri/density.hpp"

#include "kernels/mri/nufft/sample_weights.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::mri {
namespace {

/// The weights depend on the kernel, so it is fixed. A coarser grid makes them 50 times worse.
Grid density_grid(const Shape& image) {
  return {image, 2, 4};
}

}  // namespace

Array<float> pipe_menon_weights(const Shape& image, const View<const KPoint>& trajectory,
                                bool lattice) {
  const int steps = lattice ? 1 : 30;
  const Device device = trajectory.device();
  const Grid grid = lattice ? Grid::lattice(image) : density_grid(image);
  const auto gridding = plan_gridding(grid, trajectory, 1);
  const Array<Complex> cells({grid.cells().count()}, device);
  const Array<Complex> ones({1, trajectory.size()}, device);
  const Array<Complex> density({1, trajectory.size()}, device);
  Array<float> weights({trajectory.size()}, device);
  nufft::shifted_weights(trajectory, {}, {}, ones);
  fill(weights, 1);
  // Makes the kernel's integral 1, on the way to the grid and back.
  const auto gain = static_cast<float>(std::pow(grid.apodization(0), -2 * grid.dimensions()));
  for (int step = 0; step < steps; ++step) {
    gridding->spread(ones, weights, cells);
    gridding->interpolate(cells, {}, density);
    nufft::divide_by_density(density, gain, weights);
  }
  axpby(static_cast<float>(grid.pixels().count()) / static_cast<float>(grid.cells().count()),
        weights, 0, weights);
  return weights;
}

Index pipe_menon_bytes(const Shape& image, Index samples) {
  return Nufft::bytes(density_grid(image), samples, 1);
}

}  // namespace ff::mri
