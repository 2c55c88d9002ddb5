#include "src/emc/phase/shell_correlation.hpp"

#include <numbers>

#include "src/emc/phase/density_aligner.hpp"
#include "src/emc/phase/moduli.hpp"

namespace ff::emc {
namespace {

/// A density's whole transform, with q = 0 in the middle. The particle lies at the origin, so that
/// the phases change slowly enough to interpolate.
struct CentredTransform {
  explicit CentredTransform(const Volume& density)
      : grid(grid_of(density.grid.side | 1, false, false)),
        real(grid.voxels()),
        imaginary(grid.voxels()) {
    const DensityGrid own{density.grid.side, false};
    const int middle = own.side / 2;
    std::vector<Complex> half(own.frequencies());
    DensityAligner(Device::cpu, own)
        .transform(view_of(centred(download(density.values), own)), view_of(half));
    for (int i = 0; i < own.frequencies(); ++i) {
      const auto [x, y, z] = own.frequency(i);
      const Complex value(std::complex<double>(half[i]) *
                          std::polar(1.0, 2 * std::numbers::pi * (x + y + z) * middle / own.side));
      const Index offset =
          (std::lround(x) * grid.side + std::lround(y)) * grid.side + std::lround(z);
      for (const int sign : {1, -1}) {
        real[grid.voxels() / 2 + sign * offset] = value.real();
        imaginary[grid.voxels() / 2 + sign * offset] = static_cast<float>(sign) * value.imag();
      }
    }
  }

  ModelGrid grid;
  std::vector<float> real;
  std::vector<float> imaginary;
};

/// For each of the shells, the sum of Re(a b*).
std::vector<double> shell_products(const std::vector<Complex>& a, const std::vector<Complex>& b,
                                   DensityGrid grid, Range shells) {
  std::vector<double> sums(shells.size());
  for (int i = 0; i < grid.frequencies(); ++i) {
    const Index shell = shell_at(grid.frequency(i)) - shells.begin;
    if (shell >= 0 && shell < shells.size())
      sums[shell] += grid.multiplicity(i) *
                     (std::complex<double>(a[i]) * conj(std::complex<double>(b[i]))).real();
  }
  return sums;
}

}  // namespace

Volumes intensity_of_densities(const Volumes& densities) {
  Volumes intensities{
      densities.name, densities.modes, grid_of(densities.grid.side | 1, false, false), {}};
  intensities.voxel_size =
      densities.voxel_size > 0 ? 1 / (densities.voxel_size * densities.grid.side) : 0;
  for (Index mode = 0; mode < densities.modes; ++mode) {
    const CentredTransform transform({densities.grid, densities.mode(mode)});
    std::ranges::transform(transform.real, transform.imaginary,
                           std::back_inserter(intensities.values),
                           [](float re, float im) { return re * re + im * im; });
  }
  return intensities;
}

DensityMatch match_densities(Device device, const Volume& first, const Volume& second,
                             const Quaternion& rotation, Range shells) {
  const DensityGrid grid{second.grid.side, false};
  const CentredTransform transform(first);
  const RotationMatrix rotate = matrix_of(rotation);
  std::vector<Complex> turned(grid.frequencies());
  for (int i = 0; i < grid.frequencies(); ++i) {
    const Point q = rotate(grid.frequency(i));
    turned[i] = {transform.grid.read(transform.real.data(), q),
                 transform.grid.read(transform.imaginary.data(), q)};
  }
  DensityAligner aligner(device, grid);
  std::vector<Complex> fixed(turned.size());
  aligner.transform(second.values, view_of(fixed));

  // With every shell divided by its two norms, the correlation's peak is that of the mean FSC.
  std::vector<double> norms = shell_products(turned, turned, grid, shells);
  std::ranges::transform(
      norms, shell_products(fixed, fixed, grid, shells), norms.begin(),
      [](double a, double b) { return a * b > 0 ? std::sqrt(a * b) : HUGE_VAL; });
  std::vector<Complex> reference(fixed.size());
  for (int i = 0; i < grid.frequencies(); ++i) {
    const Index shell = shell_at(grid.frequency(i)) - shells.begin;
    if (shell >= 0 && shell < shells.size())
      reference[i] = std::complex<double>(fixed[i]) / norms[shell];
  }
  const Array<Complex> moved = upload(turned, device);
  aligner.align(upload(reference, device), moved);
  DensityMatch match{shell_products(download(moved), fixed, grid, shells),
                     download(aligner.density_of(moved))};
  std::ranges::transform(match.correlations, norms, match.correlations.begin(), std::divides<>());
  return match;
}

}  // namespace ff::emc
