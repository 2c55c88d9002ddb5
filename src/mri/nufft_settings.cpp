#include "src/mri/nufft_settings.hpp"

#include "src/core/text.hpp"
#include "src/mri/toeplitz.hpp"

namespace ff::mri {
namespace {

constexpr double default_tolerance = 1e-3;

}  // namespace

void NufftSettings::declare(Options& options) {
  options.heading("Non-uniform FFT");
  options.add("tolerance", tolerance, "The transform's relative error, at most (default: 1e-3)")
      .within(1e-5, 0.1);
  options
      .add("oversampling", oversampling,
           "In place of a tolerance: grid over image size (default: 2)")
      .within(1, 2);
  options.add("kernel-width", width, "In place of a tolerance: in grid cells (default: 4)")
      .within(nufft::narrowest_kernel, nufft::widest_kernel);
  options
      .add("coil-batch", batch,
           "The most coils that a rank transforms at once (default: what fits)")
      .within(1, nufft::largest_coil_batch);
}

void NufftSettings::check() const {
  if (tolerance && has_kernel()) {
    throw InputError(
        "--tolerance chooses the oversampling and the kernel's width.\nGive either it or them.");
  }
}

Grid NufftSettings::grid(const Shape& image, Index samples) const {
  if (has_kernel()) {
    return {image, oversampling.value_or(2), static_cast<int>(width.value_or(4))};
  }
  return Grid::for_tolerance(image, samples, tolerance.value_or(default_tolerance));
}

Grid NufftSettings::normal_grid(const Shape& image, Index samples) const {
  return Toeplitz::grid_for(image, samples, std::min(error_limit(grid(image, samples)), 0.1));
}

double NufftSettings::error_limit(const Grid& grid) const {
  return has_kernel() ? grid.error() : tolerance.value_or(default_tolerance);
}

std::string describe(const Grid& grid) {
  if (grid.is_lattice()) return "FFTs of " + describe_shape(grid.image());
  return fmt::format("grid {}, kernel width {}", describe_shape(shape_of_cells(grid)),
                     grid.width());
}

}  // namespace ff::mri
