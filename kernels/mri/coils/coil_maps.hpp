// Arithmetic on coil maps [coil, z, y, x] and on the images that they weigh.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff::nufft {

/// power [...] = the sum of |value|^2 over the coils, of maps or samples [coil, ...].
void coil_power(const View<const Complex>& maps, const View<float>& power);

/// samples [coil, sample] *= factors [sample].
void scale_samples(const View<const Complex>& factors, const View<Complex>& samples);

/// Simulates the maps `own` of a ring of `coils`. Before they are normalised to a root sum of
/// squares of 1, map c is
///   exp(-4 |u - q|^2 + i (a + 2 pi u . q)),
/// where u is the voxel's offset from the middle as a fraction of each side, a = 2 pi c / coils,
/// and the coil lies at q = (cos(a) / 2, sin(a) / 2, (-1)^c / 4). A single slice has no z.
void draw_ring_of_coils(Index coils, Range own, const View<Complex>& maps);

namespace loops {

struct CoilPower {
  const Cx* maps;
  Index coils;
  Index voxels;
  float* power;
  FF_HD void operator()(Index i) const {
    float sum = 0;
    for (Index coil = 0; coil < coils; ++coil) sum += squared(maps[coil * voxels + i]);
    power[i] = sum;
  }
};

struct ScaleSample {
  const Cx* factors;
  Index count;
  Cx* samples;
  FF_HD void operator()(Index i) const { samples[i] = factors[i % count] * samples[i]; }
};

struct RingCoil {
  double x, y, z;
  double turns;
};

struct DrawCoils {
  const RingCoil* ring;
  Index coils;
  Range own;
  Index nz, ny, nx;
  Cx* maps;
  FF_HD void operator()(Index i) const {
    const auto place = [](Index index, Index side) {
      const Index n = index - side / 2;
      return static_cast<double>(n) / static_cast<double>(side);
    };
    const double x = place(i % nx, nx);
    const double y = place(i / nx % ny, ny);
    const double z = place(i / nx / ny, nz);
    const auto magnitude = [&](const RingCoil& q) {
      return std::exp(-4 * ((x - q.x) * (x - q.x) + (y - q.y) * (y - q.y) + (z - q.z) * (z - q.z)));
    };
    double power = 0;
    for (Index coil = 0; coil < coils; ++coil) power += std::pow(magnitude(ring[coil]), 2);
    for (Index coil = own.begin; coil < own.end; ++coil) {
      const RingCoil q = ring[coil];
      maps[(coil - own.begin) * nz * ny * nx + i] =
          static_cast<float>(magnitude(q) / std::sqrt(power)) *
          turn(q.turns + x * q.x + y * q.y + z * q.z);
    }
  }
};

}  // namespace loops
}  // namespace ff::nufft
