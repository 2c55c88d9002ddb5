// Assembles the Toeplitz filter of A^H A from blocks of the point-spread function.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/mri/nufft/grid.hpp"

namespace ff::nufft {

/// Copies a block into a larger array, from a corner on.
void place_block(const View<const Complex>& block, Sides block_sides, Sides corner,
                 const View<Complex>& whole, Sides whole_sides);

/// filter [middle, fast, slow] = scale Re(spectrum [slow, middle, fast]).
void real_filter(const View<const Complex>& spectrum, Sides cells, float scale,
                 const View<float>& filter);

/// The sum of |filter| along each of its lines [line, frequency].
void sum_lines(const View<const float>& filter, const View<float>& gains);

/// Zeroes a grid [place, line, coil] along the lines whose gain is 0.
void clear_lines(const View<const float>& gains, const View<Complex>& grid);

namespace loops {

struct SumLine {
  const float* filter;
  Index length;
  float* gains;
  FF_HD void operator()(Index line) const {
    float sum = 0;
    for (Index i = 0; i < length; ++i) sum += std::abs(filter[line * length + i]);
    gains[line] = sum;
  }
};

/// A task takes one value in each of a few planes.
struct ClearLines {
  static constexpr Index planes_at_once = 16;

  const float* gains;
  Index planes;
  Index plane_values;
  Index coils;
  Cx* grid;
  FF_HD void operator()(Index task) const {
    const Index value = task % plane_values;
    if (gains[value / coils] != 0) return;
    const Index first = task / plane_values * planes_at_once;
    for (Index plane = first; plane < first + planes_at_once && plane < planes; ++plane)
      grid[plane * plane_values + value] = {};
  }
};

struct PlaceBlock {
  const Cx* block;
  Sides from;
  Sides corner;
  Cx* whole;
  Sides to;
  FF_HD void operator()(Index i) const {
    const Index slow = corner.slow + i / from.fast / from.middle;
    const Index middle = corner.middle + i / from.fast % from.middle;
    whole[(slow * to.middle + middle) * to.fast + corner.fast + i % from.fast] = block[i];
  }
};

struct RealFilter {
  const Cx* spectrum;
  Sides cells;
  float scale;
  float* filter;
  FF_HD void operator()(Index i) const {
    filter[i] = scale * spectrum[i % cells.slow * cells.middle * cells.fast + i / cells.slow].re;
  }
};

}  // namespace loops
}  // namespace ff::nufft
