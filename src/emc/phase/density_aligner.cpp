#include "src/emc/phase/density_aligner.hpp"

#include <array>
#include <numbers>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/parabola.hpp"

namespace ff::emc {
namespace {

/// Along x, y and z; 0 for the z of a square.
std::array<int, 3> strides_of(DensityGrid grid) {
  return grid.flat ? std::array{grid.side, 1, 0} : std::array{grid.side * grid.side, grid.side, 1};
}

/// The voxel that many steps on along an axis, round the edge.
int stepped(int voxel, int steps, int stride, int side) {
  if (stride == 0) return voxel;
  const int index = voxel / stride % side;
  return voxel + ((index + steps + side) % side - index) * stride;
}

}  // namespace

DensityAligner::DensityAligner(Device device, DensityGrid grid)
    : grid_(grid),
      signal_(grid.shape(1), device),
      spectrum_(grid.half_shape(1), device),
      peaks_({grid.side}, device),
      fft_(plan_real_fft(signal_, spectrum_)) {}

void DensityAligner::transform(const View<const float>& density, const View<Complex>& spectrum) {
  copy(density, signal_);
  fft_->forward();
  copy(spectrum_, spectrum);
}

View<const float> DensityAligner::density_of(const View<const Complex>& spectrum) {
  axpby(1 / static_cast<float>(grid_.voxels()), as_floats(spectrum), 0, as_floats(spectrum_));
  fft_->inverse();
  return signal_;
}

// A parabola along each axis places it between the voxels.
DensityAligner::Peak DensityAligner::peak_of_signal() const {
  const std::array strides = strides_of(grid_);
  const View<const float> values = signal_.reshaped({grid_.voxels()});
  for_each_row(signal_.device(), grid_.side,
               loops::PeakOfPlane{strides[0], signal_.data(), peaks_.data()});
  const std::vector<float> peaks = download(peaks_);
  const Index first = (std::ranges::max_element(peaks) - peaks.begin()) * strides[0];
  const std::vector<float> plane = download(values.part({first, first + strides[0]}));
  const auto highest = std::ranges::max_element(plane);
  const auto voxel = static_cast<int>(first + (highest - plane.begin()));
  float height = *highest;
  const auto place_along = [&](int stride) {
    if (stride == 0) return 0.0F;
    const auto beside = [&](int steps) {
      return download(
          values.part(Range{0, 1}.shifted(stepped(voxel, steps, stride, grid_.side))))[0];
    };
    const float before = *highest - beside(-1);
    const float after = *highest - beside(1);
    const auto offset = static_cast<float>(parabola_vertex(before, after));
    height += (before - after) * offset / 4;
    return static_cast<float>(voxel / stride % grid_.side) + offset;
  };
  const Point place{place_along(strides[0]), place_along(strides[1]), place_along(strides[2])};
  return {height, place};
}

void DensityAligner::align(const View<const Complex>& reference, const View<Complex>& spectrum) {
  const auto correlate = [&](bool inverted) {
    for_each(signal_.device(), grid_.frequencies(),
             loops::CrossSpectrum{inverted, cx(reference), cx(spectrum), cx(spectrum_)});
    fft_->inverse();
    return peak_of_signal();
  };
  const Peak upright = correlate(false);
  const Peak mirrored = correlate(true);
  const bool inverted = mirrored.height > upright.height;
  for_each(
      signal_.device(), grid_.frequencies(),
      loops::MoveSpectrum{grid_, inverted, (inverted ? mirrored : upright).place, cx(spectrum)});
}

std::vector<float> density_within(DensityGrid grid, double edge,
                                  const std::function<Complex(Point)>& factor_at) {
  std::vector<Complex> spectrum(grid.frequencies());
  for_each(Cpu{}, grid.frequencies(), [&](Index i) {
    const Point q = grid.frequency(static_cast<int>(i));
    if (squared_length(q) < std::pow(std::floor(edge) + 1, 2)) spectrum[i] = factor_at(q);
  });
  return centred(download(DensityAligner(Device::cpu, grid).density_of(view_of(spectrum))), grid);
}

std::vector<float> centred(const std::vector<float>& density, DensityGrid grid) {
  std::vector<float> result = density;
  for (const int stride : strides_of(grid)) {
    if (stride == 0) continue;
    std::vector<double> masses(grid.side);
    for (int voxel = 0; voxel < grid.voxels(); ++voxel)
      masses[voxel / stride % grid.side] += std::pow(std::max<double>(density[voxel], 0), 2);
    std::complex<double> moment = 0;
    for (int index = 0; index < grid.side; ++index)
      moment +=
          std::polar(masses[index], 2 * std::numbers::pi * (index - 0.5 * grid.side) / grid.side);
    const Index steps =
        (std::lround(std::arg(moment) / (2 * std::numbers::pi) * grid.side) + grid.side) %
        grid.side;
    const Index block = Index{stride} * grid.side;
    for (auto first = result.begin(); first != result.end(); first += block)
      std::rotate(first, first + steps * stride, first + block);
  }
  return result;
}

}  // namespace ff::emc
