#pragma once

#include "kernels/core/array.hpp"

namespace ff::tomo {

/// Copies slices [z, y, x] into others about the same middle, which crops them or extends them with
/// zeros. The sides must differ by even numbers.
void copy_centred(const View<const float>& from, const View<float>& to);

namespace loops {

struct CopyCentred {
  const float* from;
  Index from_rows;
  Index from_columns;
  Index rows;
  Index columns;
  float* to;

  FF_HD void operator()(Index i) const {
    const Index y = i / columns % rows + (from_rows - rows) / 2;
    const Index x = i % columns + (from_columns - columns) / 2;
    const bool inside = y >= 0 && y < from_rows && x >= 0 && x < from_columns;
    to[i] = inside ? from[(i / columns / rows * from_rows + y) * from_columns + x] : 0;
  }
};

}  // namespace loops

}  // namespace ff::tomo
