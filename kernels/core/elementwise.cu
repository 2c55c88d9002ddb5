#include "kernels/core/elementwise.cuh"
#include "kernels/core/executor.hpp"

namespace ff::elementwise {

namespace {

struct BlockTotals {
  BlockTotals() {
    void* address = nullptr;
    check(cudaHostAlloc(&address, most_blocks * sizeof(Sums<most_sums>), cudaHostAllocMapped),
          "allocating the partial sums");
    memory.reset(address, cudaFreeHost);
  }

  std::shared_ptr<void> memory;
};

}  // namespace

void* block_totals() {
  return Executor::current().resource<BlockTotals>().memory.get();
}

}  // namespace ff::elementwise
