// Joins the values of a warp's lanes, or of a block's threads.
#pragma once

#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/sums.hpp"

namespace ff {

struct Plus {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

struct Larger {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return ::max(a, b);
  }
};

struct Smaller {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return ::min(a, b);
  }
};

/// The value of the lane whose number differs from this one's in the bits of `distance`.
template <class T>
__device__ T from_other_lane(T value, int distance) {
  return __shfl_xor_sync(~0U, value, distance);
}

template <int Count>
__device__ Sums<Count> from_other_lane(Sums<Count> sums, int distance) {
  for (double& value : sums.at) value = from_other_lane(value, distance);
  return sums;
}

/// All lanes must call it. They get the same bits, so branches on the result do not diverge.
template <class T, class Join>
__device__ T across_warp(T value, Join join) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    value = join(value, from_other_lane(value, distance));
  return value;
}

/// Likewise for all threads of a block of `warps` warps.
template <int MostWarps, class T, class Join>
__device__ T across_block(T value, Join join, int warps = MostWarps) {
  __shared__ T of_warp[MostWarps];
  value = across_warp(value, join);
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
  __syncthreads();
  value = of_warp[0];
  for (int warp = 1; warp < warps; ++warp) value = join(value, of_warp[warp]);
  __syncthreads();
  return value;
}

}  // namespace ff
