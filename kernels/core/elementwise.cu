#include "kernels/core/elementwise.cuh"

namespace ff::elementwise {
namespace {

__device__ double totals[most_blocks];

}  // namespace

double* block_totals() {
  void* address = nullptr;
  check(cudaGetSymbolAddress(&address, totals), "finding the partial sums");
  return static_cast<double*>(address);
}

}  // namespace ff::elementwise
