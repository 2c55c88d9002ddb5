// The CUDA side of rows.hpp.
#pragma once

#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/rows.hpp"

namespace ff {

/// The team of a row on the GPU: one block. A reduction goes through warp shuffles and then shared
/// memory, and every thread gets its result.
struct BlockTeam {
  using Sum = float;  ///< a member adds few terms; the team's total is in float64
  static constexpr int size = 256;

  [[nodiscard]] __device__ static int member() { return static_cast<int>(threadIdx.x); }

  [[nodiscard]] __device__ static double sum(double value) {
    return reduce(value, [](double a, double b) { return a + b; });
  }
  [[nodiscard]] __device__ static float max(float value) {
    return reduce(value, [](float a, float b) { return a > b ? a : b; });
  }
  [[nodiscard]] __device__ static int min(int value) {
    return reduce(value, [](int a, int b) { return a < b ? a : b; });
  }

 private:
  template <class T, class Join>
  __device__ static T reduce(T value, Join join) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      value = join(value, __shfl_down_sync(~0U, value, distance));
    }
    __shared__ T of_warp[size / warp_size];
    if (member() % warp_size == 0) of_warp[member() / warp_size] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < size / warp_size; ++warp) value = join(value, of_warp[warp]);
    __syncthreads();
    return value;
  }
};

template <class Body>
__global__ void __launch_bounds__(BlockTeam::size) run_rows(Index rows, Body body) {
  for (Index row = blockIdx.x; row < rows; row += gridDim.x) body(row, BlockTeam{});
}

template <class Body>
void for_each_row(Cuda, Index rows, Body body) {
  const auto blocks = static_cast<unsigned>(std::min(rows, Index{1} << 30));
  run_rows<<<blocks, BlockTeam::size, 0, compute_stream()>>>(rows, body);
  check(cudaGetLastError(), "launching a loop over rows");
}

}  // namespace ff
