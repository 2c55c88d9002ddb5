// Cutting complex images [frame, set, z, y, x] into blocks [block, frame, pixel], and back.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff {

/// Along z, y and x. The blocks are numbered by set, and then likewise.
struct BlockGrid {
  int image[3];
  int block[3];
  int blocks[3];
  int shift[3];  ///< of the first block's corner, back from the image's
};

/// Beyond the faces, blocks get zeros.
void cut_blocks(const BlockGrid& grid, const View<const Complex>& images,
                const View<Complex>& blocks);

void join_blocks(const BlockGrid& grid, const View<const Complex>& blocks,
                 const View<Complex>& images);

namespace loops {

/// A task is one row of one block in one frame.
template <bool Cuts>
struct MoveBlockRow {
  BlockGrid grid;
  Index frames;
  Index sets;
  const Cx* from;
  Cx* to;

  FF_HD void operator()(Index task) const {
    const int rows = grid.block[0] * grid.block[1];
    const auto row = static_cast<int>(task % rows);
    int place[3] = {row / grid.block[1], row % grid.block[1], 0};
    auto rest = static_cast<unsigned>(task / rows / frames);
    for (int axis = 2; axis >= 0; rest /= grid.blocks[axis--])
      place[axis] +=
          static_cast<int>(rest % grid.blocks[axis]) * grid.block[axis] - grid.shift[axis];
    const auto is_inside = [&](int axis, int at) { return at >= 0 && at < grid.image[axis]; };
    const bool row_inside = is_inside(0, place[0]) && is_inside(1, place[1]);
    const Index image = task / rows % frames * sets + rest;
    const Index first =
        ((image * grid.image[0] + place[0]) * grid.image[1] + place[1]) * grid.image[2] + place[2];
    for (int i = 0; i < grid.block[2]; ++i) {
      const bool inside = row_inside && is_inside(2, place[2] + i);
      if constexpr (Cuts) {
        to[task * grid.block[2] + i] = inside ? from[first + i] : Cx{};
      } else if (inside) {
        to[first + i] = from[task * grid.block[2] + i];
      }
    }
  }
};

}  // namespace loops
}  // namespace ff
