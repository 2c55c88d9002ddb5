// MRC files, as electron microscopy keeps its tilt series and volumes: a header of 1024 bytes, an
// extended header, and the values.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {

struct MrcFile {
  Source array;  ///< [z, y, x], or [frame, row, column]
  /// A voxel's sides along z, y and x in metres; empty where the file has only a placeholder.
  std::vector<double> voxel;
  std::vector<double> tilts;  ///< each frame's, in degrees, where an old FEI header has them
  bool is_skew = false;       ///< whether the cell has angles other than 90 degrees
};

/// Whether the file has the stamp "MAP ", or else a name that ends in .mrc, .mrcs, .st or .ali.
/// Old files have no stamp.
bool is_mrc(const Path& path);

/// Reads modes 0, 1, 2, 6 and 12, in either byte order.
MrcFile open_mrc(const Path& path);

/// Writes an array [z, y, x] as MRC2014 of mode 2, which is float32. `voxel` is as in MrcFile. The
/// array is read twice, first for the header's statistics.
void write_mrc(const ArraySource& array, const RawFile& file, const std::vector<double>& voxel);

}  // namespace ff::io
