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

void sum_lines(const View<const float>& filter, const View<float>& gains) {
  for_each(gains.device(), gains.size(),
           loops::SumLine{filter.data(), filter.size() / gains.size(), gains.data()});
}

void clear_lines(const View<const float>& gains, const View<Complex>& grid) {
  const Index plane_values = grid.extent(1) * grid.extent(2);
  for_each(grid.device(),
           ceil_div(grid.extent(0), loops::ClearLines::planes_at_once) * plane_values,
           loops::ClearLines{gains.data(), grid.extent(0), plane_values, grid.extent(2), cx(grid)});
}

}  // namespace ff::nufft
