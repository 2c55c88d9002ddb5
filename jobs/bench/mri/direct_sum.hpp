// The SENSE operator by its definition, in float64, at chosen outputs: what benchmarks check
// against.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

using ExactValues = std::vector<std::complex<double>>;

/// The forward operator's result [coil, probe], at the samples whose numbers are `probes`.
ExactValues direct_forward(const View<const KPoint>& trajectory, const View<const Complex>& maps,
                           const View<const Complex>& image, const std::vector<Index>& probes);

/// The adjoint's result [probe], at the voxels whose flat indices are `probes`.
ExactValues direct_adjoint(const View<const KPoint>& trajectory, const View<const Complex>& maps,
                           const View<const Complex>& samples, const std::vector<Index>& probes);

namespace loops {

struct Exact {
  double re;
  double im;

  FF_HD static Exact of(Cx value) { return {value.re, value.im}; }
  FF_HD static Exact wave(double turns) {
    return {std::cos(2 * M_PI * turns), std::sin(2 * M_PI * turns)};
  }
  FF_HD Exact operator*(Exact b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
  FF_HD Exact operator+(Exact b) const { return {re + b.re, im + b.im}; }
};

/// A task sums one of the `parts` of one result. Tasks are [result, part, probe].
struct DirectSum {
  static constexpr Index parts = 256;

  const KPoint* trajectory;
  Index samples;
  const Cx* maps;
  Index coils;
  Index nz, ny, nx;
  const Cx* input;
  const Index* probes;
  Index probe_count;
  Exact* sums;

  /// k . n
  [[nodiscard]] FF_HD double turns(const KPoint& k, Index z, Index y, Index x) const {
    const Index n[3] = {z - nz / 2, y - ny / 2, x - nx / 2};
    return k.z * static_cast<double>(n[0]) + k.y * static_cast<double>(n[1]) +
           k.x * static_cast<double>(n[2]);
  }
};

struct DirectForward : DirectSum {
  FF_HD void operator()(Index i) const {
    const KPoint k = trajectory[probes[i % probe_count]];
    const Cx* const map = maps + i / probe_count / parts * nz * ny * nx;
    const Exact step = Exact::wave(-k.x);
    Exact sum{};
    for (Index row = i / probe_count % parts; row < nz * ny; row += parts) {
      Exact wave = Exact::wave(-turns(k, row / ny, row % ny, 0));
      for (Index voxel = row * nx; voxel < (row + 1) * nx; ++voxel, wave = wave * step) {
        sum = sum + Exact::of(map[voxel]) * Exact::of(input[voxel]) * wave;
      }
    }
    sums[i] = sum;
  }
};

struct DirectAdjoint : DirectSum {
  FF_HD void operator()(Index i) const {
    const Index voxel = probes[i % probe_count];
    const Index part = i / probe_count;
    const Index z = voxel / nx / ny;
    const Index y = voxel / nx % ny;
    const Index x = voxel % nx;
    Exact sum{};
    for (Index j = samples * part / parts; j < samples * (part + 1) / parts; ++j) {
      Exact combined{};
      for (Index coil = 0; coil < coils; ++coil) {
        combined = combined + Exact::of(conj(maps[coil * nz * ny * nx + voxel])) *
                                  Exact::of(input[coil * samples + j]);
      }
      sum = sum + combined * Exact::wave(turns(trajectory[j], z, y, x));
    }
    sums[i] = sum;
  }
};

}  // namespace loops
}  // namespace ff::nufft
