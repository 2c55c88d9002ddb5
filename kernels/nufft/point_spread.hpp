// From pieces of a point-spread function to the filter that convolves with it.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/nufft/line_pass.hpp"

namespace ff::nufft {

/// Copies a block into a larger array, from a corner on.
void place_block(const View<const Complex>& block, Sides block_sides, Sides corner,
                 const View<Complex>& whole, Sides whole_sides);

/// filter = scale Re(spectrum [slow, middle, fast]).
void real_filter(const View<const Complex>& spectrum, FilterLayout layout, float scale,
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
  Index lines;
  FilterLayout layout;
  float scale;
  float* filter;
  FF_HD void operator()(Index i) const {
    const Index row = i / layout.side_by_side;
    const Index line = row / layout.length * layout.side_by_side + i % layout.side_by_side;
    filter[i] = scale * spectrum[row % layout.length * lines + line].re;
  }
};

}  // namespace loops
}  // namespace ff::nufft
