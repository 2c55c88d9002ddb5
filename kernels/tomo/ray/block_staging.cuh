// Staging: copying a Block of an array into the form that a ray kernel reads. A thread block takes
// 32 x 8 texels of 8 layers, with a warp along each line, and a thread takes one texel (a, b)
// through those layers.
#pragma once

#include <cuda_fp16.h>

#include "kernels/core/gpu/launch.cuh"
#include "kernels/tomo/ray/ray_views.hpp"

namespace ff::tomo {

constexpr int staging_threads = 256;

/// Layers per thread. Where layers are the source's fastest axis, 8 floats make a 32-byte sector.
constexpr int staged_layers = 8;

/// The texels that one thread stages.
struct StagedRun {
  int a = static_cast<int>(blockIdx.x * warp_size + threadIdx.x % warp_size);
  int b = static_cast<int>(blockIdx.y * (staging_threads / warp_size) + threadIdx.x / warp_size);
  int first = static_cast<int>(blockIdx.z * staged_layers);

  /// Loads this thread's values from one line, with zeros outside the block.
  __device__ void load(const BlockOf<const float>& source, int line,
                       float (&values)[staged_layers]) const {
    const bool inside = a < source.block.size[0] && line >= 0 && line < source.block.size[1];
    if (source.strides[2] == 1 && inside && first + staged_layers <= source.block.size[2]) {
      const auto* const fours = reinterpret_cast<const float4*>(&source.at(a, line, first));
      if (reinterpret_cast<std::uintptr_t>(fours) % sizeof(float4) == 0) {
        const float4 both[2] = {fours[0], fours[1]};
        memcpy(values, both, sizeof values);
        return;
      }
    }
#pragma unroll
    for (int k = 0; k < staged_layers; ++k)
      values[k] = inside && first + k < source.block.size[2] ? source.at(a, line, first + k) : 0;
  }

  /// Calls write(k, layer) for its texels within the room.
  template <class Write>
  __device__ void store(const Block& room, Write write) const {
    if (a >= room.size[0] || b >= room.size[1]) return;
#pragma unroll
    for (int k = 0; k < staged_layers; ++k) {
      if (first + k < room.size[2]) write(k, first + k);
    }
  }
};

inline Launch staging_launch(const Block& room) {
  return {
      dim3(ceil_div(room.size[0], warp_size), ceil_div(room.size[1], staging_threads / warp_size),
           ceil_div(room.size[2], staged_layers)),
      staging_threads, 0};
}

}  // namespace ff::tomo
