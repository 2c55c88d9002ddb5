// What is done to a field pixel by pixel, to show it or to fit it to a phase-only modulator.
#pragma once

#include "kernels/holo/rays.hpp"

namespace ff::holo {

/// Lays rays out as a plane of hogels, without the hogel transform.
void arrange_rays(const Rays& rays, const View<Complex>& plane);

/// Blocks of `down` x `across` pixels, of which the first begins at (top, left).
struct Blocks {
  int down;
  int across;
  int top;
  int left;
};

/// picture[y, x] += weight times the mean of |field|^2 over block (y, x).
void add_block_intensities(Blocks blocks, const View<const Complex>& field, float weight,
                           const View<float>& picture);

/// Puts a field into a larger one from (top, left) on, with zeros around it.
void embed(const View<const Complex>& inner, Index top, Index left, const View<Complex>& outer);

/// The mean of |field|^2.
double mean_power(const View<const Complex>& field);

/// to = modulus from / |from|, with the phase 0 where from is 0.
void keep_phase(const View<const Complex>& from, float modulus, const View<Complex>& to);

/// Sets each value's modulus to the real part of `moduli`, and keeps its phase. Returns the sum of
/// the new moduli times the old.
double impose_moduli(const View<const Complex>& moduli, const View<Complex>& values);

namespace loops {

FF_HD inline Cx with_modulus(Cx value, float modulus) {
  const float length = hypotf(value.re, value.im);
  return length > 0 ? modulus * Cx{value.re / length, value.im / length} : Cx{modulus, 0};
}

struct ArrangeRays {
  Rays rays;
  Cx* plane;
  FF_HD void operator()(Index i) const {
    const Hogels& hogels = rays.hogels;
    const auto row = static_cast<int>(i / hogels.columns());
    const auto column = static_cast<int>(i % hogels.columns());
    const int x = column / hogels.across;
    Cx values[Rays::together];
    rays.load(row % hogels.down * hogels.across + column % hogels.across, row / hogels.down,
              x - x % Rays::together, values);
    plane[i] = values[x % Rays::together];
  }
};

struct BlockIntensities {
  Blocks blocks;
  const Cx* field;
  Index columns;  ///< of the field
  Index width;    ///< of the picture
  float weight;
  float* picture;
  FF_HD void operator()(Index i) const {
    const Cx* row = field + (blocks.top + i / width * blocks.down) * columns + blocks.left +
                    i % width * blocks.across;
    float sum = 0;
    for (int v = 0; v < blocks.down; ++v, row += columns) {
      for (int u = 0; u < blocks.across; ++u) sum += squared(row[u]);
    }
    picture[i] += weight * sum / static_cast<float>(blocks.down * blocks.across);
  }
};

struct Embed {
  const Cx* inner;
  Index width;
  Cx* corner;
  Index columns;
  FF_HD void operator()(Index i) const { corner[i / width * columns + i % width] = inner[i]; }
};

struct KeepPhase {
  const Cx* from;
  float modulus;
  Cx* to;
  FF_HD void operator()(Index i) const { to[i] = with_modulus(from[i], modulus); }
};

struct ImposeModuli {
  const Cx* moduli;
  Cx* values;
  FF_HD double operator()(Index i) const {
    const Cx value = values[i];
    values[i] = with_modulus(value, moduli[i].re);
    return moduli[i].re * sqrtf(squared(value));
  }
};

}  // namespace loops
}  // namespace ff::holo
