#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

struct ValueRange {
  double low;
  double high;
};

struct VoxelScale {
  std::vector<double> sides;  ///< along z, y and x; empty where there is no scale
  bool in_metres = false;     ///< otherwise their unit is not known
};

/// The range of an array's finite values; 0 to 0 if there are none.
ValueRange range_of(const ArraySource& array);

/// Writes a page for each plane of an array [page, row, column], as BigTIFF where it is large. 32
/// bits are floats. With 8 or 16, the range's ends become the least and the greatest level.
void write_tiff(const ArraySource& array, const Path& path, int bits, ValueRange range,
                const VoxelScale& scale = {});

}  // namespace ff::io
