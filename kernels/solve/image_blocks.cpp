#include "kernels/solve/image_blocks.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff {

void cut_blocks(const BlockGrid& grid, const View<const Complex>& images,
                const View<Complex>& blocks) {
  for_each(
      images.device(), blocks.size() / grid.block[2],
      loops::MoveBlockRow<true>{grid, images.extent(0), images.extent(1), cx(images), cx(blocks)});
}

void join_blocks(const BlockGrid& grid, const View<const Complex>& blocks,
                 const View<Complex>& images) {
  for_each(
      images.device(), blocks.size() / grid.block[2],
      loops::MoveBlockRow<false>{grid, images.extent(0), images.extent(1), cx(blocks), cx(images)});
}

}  // namespace ff
