#include "kernels/mri/nufft/point_spread.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

void place_block(const View<const Complex>& block, Sides block_sides, Sides corner,
                 const View<Complex>& whole, Sides whole_sides) {
  for_each(whole.device(), block_sides.count(),
           loops::PlaceBlock{cx(block), block_sides, corner, cx(whole), whole_sides});
}

void real_filter(const View<const Complex>& spectrum, Sides cells, float scale,
                 const View<float>& filter) {
  for_each(filter.device(), cells.count(),
           loops::RealFilter{cx(spectrum), cells, scale, filter.data()});
}

}  // namespace ff::nufft
