#include "kernels/mri/nufft/grid.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>
#include <optional>
#include <tuple>

#include "kernels/fft/fft.hpp"

namespace ff::nufft {
namespace {

using std::numbers::pi;

int cells_for(double least) {
  const auto cells = std::max<Index>(widest_kernel, static_cast<Index>(std::ceil(least - 1e-6)));
  return static_cast<int>(smooth_length(cells, 2));
}

/// Pixels and cells along each axis that is gridded.
std::vector<std::array<double, 2>> gridded_axes(Sides pixels, Sides cells) {
  std::vector<std::array<double, 2>> axes;
  for (const auto axis : {&Sides::slow, &Sides::middle, &Sides::fast}) {
    if (cells.*axis > 1) axes.push_back({1.0 * (pixels.*axis), 1.0 * (cells.*axis)});
  }
  return axes;
}

/// An estimate of the time for the FFT and the gridding, in units of the FFT's time per cell. The
/// GPU's windows of 8 cells (see gridding.cu) overlap more as the kernel widens.
double cost_of(const Grid& grid, Index samples) {
  const int across = grid.dimensions() - 1;
  const double overlap = std::pow(8.0 / (9 - grid.width()), across);
  return static_cast<double>(grid.cells().count()) * (1 + 0.11 * overlap) +
         static_cast<double>(samples) * 0.1 * std::pow(grid.width(), across);
}

/// A memory plan asks for the same few grids many times for each rank of a job.
double remembered_error(const Grid& grid, double oversampling) {
  thread_local std::map<std::tuple<Shape, double, int>, double> errors;
  const auto [entry, is_new] = errors.try_emplace({grid.image(), oversampling, grid.width()});
  if (is_new) entry->second = grid.error();
  return entry->second;
}

}  // namespace

Sides sides_of(const Shape& image) {
  const auto side = [&](std::size_t axis) { return static_cast<int>(image.at(axis)); };
  return side(0) == 1 ? Sides{side(1), 1, side(2)} : Sides{side(0), side(1), side(2)};
}

Sides cells_for(const Shape& image, double factor) {
  const Sides pixels = sides_of(image);
  const Sides cells{cells_for(factor * pixels.slow),
                    image[0] == 1 ? 1 : cells_for(factor * pixels.middle),
                    cells_for(factor * pixels.fast)};
  ensure(std::max({cells.slow, cells.middle, cells.fast}) <= most_cells, "a grid is too long");
  return cells;
}

Grid::Grid(const Shape& image, double oversampling, int width)
    : image_(image), cells_(cells_for(image, oversampling)), width_(width), oversampling_(2) {
  ensure(narrowest_kernel <= width && width <= widest_kernel && oversampling >= 1,
         "a kernel must be within its limits");
  for (const auto [pixels, cells] : gridded_axes(sides_of(image), cells_)) {
    oversampling_ = std::min(oversampling_, cells / pixels);
  }
  // Beatty, Nishimura and Pauly, IEEE Trans. Med. Imaging 24 (2005).
  beta_ = pi * std::sqrt(std::pow(width * (1 - 0.5 / oversampling_), 2) - 0.8);
  peak_ = std::cyl_bessel_i(0.0, beta_);
}

Grid Grid::for_tolerance(const Shape& image, Index samples, double tolerance) {
  std::optional<Grid> best;
  for (const double oversampling : {1.25, 4.0 / 3, 1.5, 5.0 / 3, 2.0}) {
    for (int width = narrowest_kernel; width <= widest_kernel; ++width) {
      const Grid grid(image, oversampling, width);
      if (best && cost_of(grid, samples) >= cost_of(*best, samples)) continue;
      if (remembered_error(grid, oversampling) <= tolerance) best = grid;
    }
  }
  ensure(best.has_value(), "a tolerance must be within float32's reach");
  return *best;
}

KaiserBessel Grid::kernel() const {
  KaiserBessel kernel{width_, {}};
  double term = 1 / peak_;
  for (int k = 0; k < KaiserBessel::most_terms; ++k) {
    kernel.terms[k] = static_cast<float>(term);
    term *= std::pow(beta_ / 2 / (k + 1), 2);
  }
  return kernel;
}

double Grid::apodization(double frequency) const {
  if (is_lattice()) return 1;
  const double square = beta_ * beta_ - std::pow(pi * width_ * frequency, 2);
  const double root = std::max(std::sqrt(std::abs(square)), 1e-9);
  return width_ * (square > 0 ? std::sinh(root) : std::sin(root)) / root / peak_;
}

double Grid::error() const {
  constexpr double fft_rounding = 1e-6;
  if (is_lattice()) return fft_rounding;
  // The kernel's taps for 16 evenly spaced offsets between a sample and a cell, starting at 0.
  constexpr int offsets = 16;
  std::vector<double> values(Index{offsets} * width_);
  const auto distance = [&](std::size_t i) { return static_cast<double>(i) / offsets; };
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::cyl_bessel_i(
                    0.0, 2 * beta_ / width_ * std::sqrt(distance(i) * (width_ - distance(i)))) /
                peak_;
  }
  const auto largest_error = [&](double frequency) {
    const std::complex<double> step = std::polar(1.0, 2 * pi * frequency / offsets);
    std::complex<double> wave =
        std::polar(1 / apodization(frequency), 2 * pi * frequency * (-0.5 * width_));
    std::array<std::complex<double>, offsets> interpolated{};
    for (std::size_t i = 0; i < values.size(); ++i, wave *= step) {
      interpolated[i % offsets] += values[i] * wave;
    }
    double largest = 0;
    for (const std::complex<double> value : interpolated)
      largest = std::max(largest, std::norm(value - 1.0));
    return std::sqrt(largest);
  };

  constexpr int probes = 12;
  double aliasing = 0;
  double rounding = 2e-7;  // float32's error on the grid, which deapodization amplifies
  for (const auto [pixels, cells] : gridded_axes(sides_of(image_), cells_)) {
    const double edge = std::floor(pixels / 2) / cells;
    double worst = 0;
    for (int probe = 0; probe <= probes; ++probe) {
      worst = std::max(worst, largest_error(edge * probe / probes));
    }
    aliasing += worst;
    rounding *= apodization(0) / apodization(edge);
  }
  return aliasing + rounding;
}

}  // namespace ff::nufft
