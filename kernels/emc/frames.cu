#include "kernels/emc/frames.hpp"

#include "kernels/core/rows.cuh"

namespace ff {

template void for_each_row(Cuda, Index, emc::loops::MeasureFrame);
template void for_each_row(Cuda, Index, emc::loops::LayOut);

namespace emc {
namespace {

constexpr int sparse_threads = 256;

/// A block takes one frame. Each warp reads the probabilities of 32 hypotheses at a time, and finds
/// those over the cut with a ballot. For each of these, the whole warp adds the frame to that
/// hypothesis's sums, with a lane per entry, so lanes stay busy however few hypotheses survive. The
/// adds are atomic, since other frames add to the same sums.
__global__ void __launch_bounds__(sparse_threads) add_survivors(SparseProduct product) {
  const Index frame = blockIdx.x;
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const auto [begin, end] = product.frames.entries_of(frame);
  const float factor = product.factors == nullptr ? 1 : product.factors[frame];
  for (int first = static_cast<int>(threadIdx.x) - lane; first < product.hypotheses;
       first += sparse_threads) {
    const float own = first + lane < product.hypotheses
                          ? product.probabilities[frame * product.hypotheses + first + lane]
                          : 0.0F;
    for (unsigned found = __ballot_sync(~0U, own > product.cut); found != 0; found &= found - 1) {
      const int source = __ffs(static_cast<int>(found)) - 1;
      const float weight = factor * __shfl_sync(~0U, own, source);
      float* const sums = product.sums + (first + source) * product.pixels;
      for (Index i = begin + lane; i < end; i += warp_size) {
        const Entry entry = product.frames.entries[i];
        atomicAdd(sums + entry.pixel, weight * entry.value);
      }
    }
  }
}

}  // namespace

void add_sparse(Cuda, const SparseProduct& product) {
  launch(add_survivors, {static_cast<unsigned>(product.frames.count), sparse_threads, 0}, product);
}

}  // namespace emc
}  // namespace ff
