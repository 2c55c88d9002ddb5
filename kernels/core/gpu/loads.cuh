// Loads through the read-only cache, for data that the kernel never writes.
#pragma once

#include "kernels/core/complex.hpp"

namespace ff {

__device__ inline Cx read_only(const Cx* value) {
  const float2 parts = __ldg(reinterpret_cast<const float2*>(value));
  return {parts.x, parts.y};
}

/// For data that is read once. It is evicted from L1 first, so that tables such as twiddles stay.
__device__ inline Cx read_once(const Cx* value) {
  Cx read{};
  asm("ld.global.nc.L1::evict_first.v2.f32 {%0, %1}, [%2];"
      : "=f"(read.re), "=f"(read.im)
      : "l"(value));
  return read;
}

}  // namespace ff
