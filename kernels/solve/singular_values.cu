#include "kernels/solve/singular_values.hpp"

#include <algorithm>

#include "kernels/core/gpu/reduce.cuh"
#include "kernels/solve/shrinkage.hpp"

namespace ff {
namespace {

constexpr int most_rotating_warps = 8;

/// A block, whose groups are its warps.
struct Warps {
  static constexpr int lanes = warp_size;

  __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }
  __device__ static int group() { return static_cast<int>(threadIdx.x / warp_size); }
  __device__ static int groups() { return static_cast<int>(blockDim.x / warp_size); }

  __device__ static float sum(float value) { return across_warp(value, Plus{}); }
  __device__ static float max(float value) {
    return across_block<most_rotating_warps>(value, Larger{}, groups());
  }

  __device__ static bool any(bool holds) { return __syncthreads_or(holds ? 1 : 0) != 0; }
  __device__ static void meet() { __syncthreads(); }
};

/// A block takes a matrix at a time. It works in shared memory if that has room.
template <bool Shared>
__global__ void __launch_bounds__(most_rotating_warps* warp_size)
    shrink_matrices(MatrixBatch matrices, float threshold, float* work) {
  float* const own = Shared ? shared_memory<float>() : work + blockIdx.x * matrices.work_floats();
  for (Index matrix = blockIdx.x; matrix < matrices.count; matrix += gridDim.x)
    loops::Shrinkage<Warps>(matrices, matrix, own).run(threshold);
}

}  // namespace

void shrink_singular_values(Cuda, const MatrixBatch& matrices, float threshold,
                            const View<float>& work) {
  const int threads = warp_size * std::min((matrices.vectors() + 1) / 2, most_rotating_warps);
  const Index bytes = matrices.work_floats() * Index{sizeof(float)};
  if (bytes + 1024 <= gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)) {
    const auto blocks = static_cast<unsigned>(std::min(matrices.count, Index{1} << 30));
    launch(shrink_matrices<true>, {blocks, threads, static_cast<int>(bytes)}, matrices, threshold,
           nullptr);
  } else {
    launch(shrink_matrices<false>, {static_cast<unsigned>(work.extent(0)), threads, 0}, matrices,
           threshold, work.data());
  }
}

}  // namespace ff
