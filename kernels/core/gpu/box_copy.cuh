// Hopper's copy engine brings a box of an array to shared memory with one instruction.
#pragma once

#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/shape.hpp"

namespace ff {

/// Layers of lines in global memory. The address and all counts of bytes are multiples of 16.
struct LayeredLines {
  const void* data;
  Index line_bytes;
  Index lines;
  Index layers;
  Index line_stride;  ///< this and the next in bytes
  Index layer_stride;
};

/// The engine's description of an array, and of the one size of box that it copies from a layer. A
/// box has zeros outside the array. Kernels must take this as a __grid_constant__ argument.
class alignas(64) BoxSource {
 public:
  static constexpr int word_bytes = 8;
  static constexpr int alignment = 128;  ///< of a box in shared memory

  BoxSource() = default;

  /// A box has up to 256 lines of up to 256 words. On a GPU without the engine this stays empty.
  BoxSource(const LayeredLines& array, int box_line_bytes, int box_lines);

 private:
  unsigned char description_[128] = {};
};

/// Where a box starts in its array.
struct BoxCorner {
  int word;  ///< even
  int line;
  int layer;
};

/// The block's dynamic shared memory from where boxes may go, less than BoxSource::alignment in.
__device__ inline char* box_memory() {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared_memory<char>()));
  return static_cast<char*>(__cvta_shared_to_generic(address + -address % BoxSource::alignment));
}

}  // namespace ff
