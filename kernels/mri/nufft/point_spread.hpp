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

namespace loops {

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
