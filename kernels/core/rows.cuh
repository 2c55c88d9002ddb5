// The CUDA side of rows.hpp.
#pragma once

#include "kernels/core/gpu/reduce.cuh"
#include "kernels/core/rows.hpp"

namespace ff {

/// The team of a row on the GPU: one block. Every thread gets a reduction's result.
struct BlockTeam {
  using Sum = float;  ///< a member adds few terms; the team's total is in float64
  static constexpr int size = 256;
  static constexpr int warps = size / warp_size;

  [[nodiscard]] __device__ static int member() { return static_cast<int>(threadIdx.x); }

  [[nodiscard]] __device__ static double sum(double value) {
    return across_block<warps>(value, Plus{});
  }
  [[nodiscard]] __device__ static float max(float value) {
    return across_block<warps>(value, Larger{});
  }
  [[nodiscard]] __device__ static int min(int value) {
    return across_block<warps>(value, Smaller{});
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
