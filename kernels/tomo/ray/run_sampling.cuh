// How a thread interpolates a run from a SlopeStack's texels, and adds up its samples.
#pragma once

#include "kernels/core/gpu/async_copy.cuh"
#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/gpu/tensor_core.cuh"
#include "kernels/tomo/ray/upright_kernels.cuh"

namespace ff::tomo::upright {

/// Interpolates a run in half precision, with weights of 11 bits along a and of 10 along b.
class RunSampler {
 public:
  __device__ explicit RunSampler(const Run& run) : column_(static_cast<int>(floorf(run.a))) {
    // In steps of 2^-11, both weights are halves whose sum is 1.
    const float past = (run.a - static_cast<float>(column_) + 0x1p12F) - 0x1p12F;
    weights_[0] = __float2half2_rn(run.weight * (1 - past));
    weights_[1] = __float2half2_rn(run.weight * past);
  }

  [[nodiscard]] __device__ int column() const { return column_; }

  /// Two halves whose sum is the sample. `past` is the way to the next line, in 26 bits.
  [[nodiscard]] __device__ unsigned parts(unsigned before, unsigned after, unsigned past) const {
    const __half2 slope =
        __hfma2(pair_of(after), weights_[1], __hmul2(pair_of(before), weights_[0]));
    // The mantissa of 1 + past is past itself: (value, change) x (2, 1 + past) - (value, change).
    unsigned factors = 0;  // (past & mantissa) | (2, 1), of which the compiler would make two steps
    asm("lop3.b32 %0, %1, 0x03FF0000, %2, 0xEA;" : "=r"(factors) : "r"(past), "r"(0x3C004000U));
    return bits_of(__hfma2(slope, pair_of(factors), __hneg2(slope)));
  }

 private:
  int column_;
  __half2 weights_[2];
};

/// A thread's sums in float32. The tensor core converts and adds eight halves in one instruction.
class RunSums {
 public:
  /// For a whole warp. `parts(k)` is as in RunSampler.
  template <class Parts>
  __device__ void add_segment(int first, const Parts& parts) {
    constexpr unsigned ones = 0x3C003C00U;
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned own_sum = lane / 4 - 2 * (lane % 4);
#pragma unroll
    for (int k = first; k < first + run_segment; k += 4) {
      add_product({parts(k), parts(k + 2), parts(k + 1), parts(k + 3)}, own_sum == 0 ? ones : 0,
                  own_sum == 1 ? ones : 0, values[k / 4]);
    }
  }

  float values[run_length / 4][4] = {};
};

/// Rounds a place along b to the weights' steps.
constexpr float half_step = 0x1p-11F;

/// A run in a window in shared memory.
class WindowRun {
 public:
  __device__ WindowRun(const Run& run, const Window& window, const unsigned* slot)
      : sampler_(run),
        start_(static_cast<unsigned>((run.b + half_step) * 0x1p24F)),
        step_(static_cast<int>(rintf(run.per_b * 0x1p24F))),
        per_line_(window.pitch * sizeof(unsigned) << 16U),
        column_(shared_address(slot + sampler_.column())) {}

  /// As in RunSampler. One instruction makes an address of a place's line.
  __device__ unsigned operator()(int k) const {
    const auto* const texels = static_cast<const unsigned*>(
        __cvta_shared_to_generic(__dp2a_hi(per_line_, place_of(k), column_)));
    return sampler_.parts(texels[0], texels[1], place_of(k) << 2U);
  }

  /// Whether the segment from sample k on meets the stack anywhere in this warp.
  [[nodiscard]] __device__ bool meets(const SlopeStack& stack, const Window& window, int k) const {
    const int a = window.a + sampler_.column();
    const int from = window.b + static_cast<int>(place_of(k) >> 24U);
    const int to = window.b + static_cast<int>(place_of(k + run_segment - 1) >> 24U);
    return __any_sync(~0U, a >= -1 && a < stack.size[0] && max(from, to) >= -1 &&
                               min(from, to) < stack.size[1]) != 0;
  }

 private:
  /// Its top byte is the line.
  [[nodiscard]] __device__ unsigned place_of(int k) const { return start_ + k * step_; }

  RunSampler sampler_;
  unsigned start_;
  unsigned step_;
  unsigned per_line_;
  unsigned column_;
};

}  // namespace ff::tomo::upright
