// The CUDA side of elementwise.hpp.
#pragma once

#include "kernels/core/array.hpp"
#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/gpu/reduce.cuh"

namespace ff {
namespace elementwise {

constexpr int threads = 256;
constexpr Index most_blocks = 2048;

inline int blocks_for(Index count) {
  return static_cast<int>(std::min(ceil_div(count, threads), most_blocks));
}

constexpr int most_sums = 8;

/// Room for each block's partial sums. It is mapped host memory, which spares a copy.
void* block_totals();

template <class Body>
__global__ void __launch_bounds__(threads) run(Index count, Body body) {
  const Index stride = Index{gridDim.x} * threads;
  for (Index i = Index{blockIdx.x} * threads + threadIdx.x; i < count; i += stride) body(i);
}

/// A thread sums its terms in a grid-stride loop. The block reduces them by warp shuffles and
/// shared memory to one total, and the host adds the blocks' totals. Without atomics, the result
/// repeats exactly.
template <class Term>
__global__ void __launch_bounds__(threads) sum(Index count, Term term, SumOf<Term>* totals) {
  SumOf<Term> total{};
  const Index stride = Index{gridDim.x} * threads;
  for (Index i = Index{blockIdx.x} * threads + threadIdx.x; i < count; i += stride) {
    total = total + term(i);
  }
  total = across_block<threads / warp_size>(total, Plus{});
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

}  // namespace elementwise

template <class Body>
void for_each(Cuda, Index count, Body body) {
  using namespace elementwise;
  run<<<blocks_for(count), threads, 0, compute_stream()>>>(count, body);
  check(cudaGetLastError(), "launching a loop");
}

template <class Term>
SumOf<Term> sum_over(Cuda, Index count, Term term) {
  using namespace elementwise;
  const int blocks = blocks_for(count);
  static_assert(sizeof(SumOf<Term>) <= sizeof(Sums<most_sums>));
  auto* const totals = static_cast<SumOf<Term>*>(block_totals());
  sum<<<blocks, threads, 0, compute_stream()>>>(count, term, totals);
  check(cudaGetLastError(), "launching a sum");
  synchronize(Cuda{});
  return std::accumulate(totals, totals + blocks, SumOf<Term>{});
}

}  // namespace ff
