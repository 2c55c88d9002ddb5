// The layout that the CUDA slice projectors read: [line, position, plane]. That is [y, x, slice]
// for a volume and [view, column, row] for projections. All planes of a position share a weight,
// and are loaded together as vectors or as part of a tensor-core operand.
#pragma once

#include <cuda_fp16.h>

#include "kernels/tomo/slice/slice_tables.hpp"

namespace ff::tomo {

constexpr int most_packed_planes = 64;

/// A layout chosen at run time.
struct Packing {
  bool half;
  int depth;  ///< planes per position: 16, 32 or 64 halves, or 1, 2, 4 or 16 floats

  [[nodiscard]] constexpr int bytes() const { return depth * (half ? 2 : 4); }

  /// Bytes per position in shared memory. It is padded to an odd number of 16-byte vectors, so that
  /// eight consecutive positions have no bank conflicts.
  [[nodiscard]] constexpr int pitch() const { return bytes() > 16 ? bytes() + 16 : bytes(); }
};

/// The same layout as a type.
template <bool Half, int Depth>
struct Layout {
  using Element = std::conditional_t<Half, __half, float>;
  static constexpr bool half = Half;
  static constexpr int depth = Depth;
  static constexpr int bytes = Packing{Half, Depth}.bytes();
  static constexpr int pitch = Packing{Half, Depth}.pitch();
  static constexpr int vector_bytes = bytes < 16 ? bytes : 16;
  static constexpr int vectors = bytes / vector_bytes;
  static constexpr int vector_planes = Depth / vectors;

  struct alignas(vector_bytes) Vector {
    Element planes[vector_planes];
  };
};

template <class Work>
void with_layout(Packing packing, Work work) {
  if (packing.half) {
    if (packing.depth == 16) work(Layout<true, 16>{});
    if (packing.depth == 32) work(Layout<true, 32>{});
    if (packing.depth == 64) work(Layout<true, 64>{});
  } else {
    if (packing.depth == 1) work(Layout<false, 1>{});
    if (packing.depth == 2) work(Layout<false, 2>{});
    if (packing.depth == 4) work(Layout<false, 4>{});
    if (packing.depth == 16) work(Layout<false, 16>{});
  }
}

struct PackedPlanes {
  Packing packing;
  const char* data;
  int lines;
  int length;
  int count;              ///< planes in use; the rest of the depth is 0
  const unsigned* peaks;  ///< for halves: the bits of each plane's largest magnitude
};

/// In float16 a plane is stored times 2^shift, which brings its peak into [2^14, 2^15). Values down
/// to 2^-28 of the peak then keep all 11 bits, whatever the data's magnitude.
__device__ inline int half_shift(unsigned peak) {
  return min(14 + 127 - static_cast<int>(peak >> 23U), 126);
}

__device__ inline float power_of_two(int exponent) {
  return __int_as_float((127 + exponent) << 23);
}

/// Has room for the planes of one launch.
class PlanePacker {
 public:
  PlanePacker(Workspace workspace, Index bytes);

  /// Blends and packs the leading `packing.depth` planes of the range.
  PackedPlanes pack(const PlaneStack& stack, PlaneBlend blend, Range planes, Packing packing);

 private:
  Workspace workspace_;
  Index bytes_;
  Array<unsigned> peaks_;
};

}  // namespace ff::tomo
