// How a thread interpolates a run from a SlopeStack's texels, and adds up its samples.
#pragma once

#include "kernels/core/gpu/async_copy.cuh"
#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/gpu/tensor_core.cuh"
#include "kernels/tomo/ray/upright_kernels.cuh"

namespace ff::tomo::upright {

/// Bilinear interpolation of a run in float16, with weights of 11 bits along a and of 10 along b. A
/// run has one a, so its weights along a are worked out once.
class RunSampler {
 public:
  __device__ explicit RunSampler(const Run& run) : column_(static_cast<int>(floorf(run.a))) {
    // Round to a multiple of 2^-11, so that past and 1 - past are both exact in float16.
    const float past = (run.a - static_cast<float>(column_) + 0x1p12F) - 0x1p12F;
    weights_[0] = __float2half2_rn(run.weight * (1 - past));
    weights_[1] = __float2half2_rn(run.weight * past);
  }

  [[nodiscard]] __device__ int column() const { return column_; }

  /// Returns two float16 values whose sum is the sample: the value on its line, and `past` times
  /// the change to the next. `before` and `after` are the texels on either side along a. The low 26
  /// bits of `past` are the sample's fractional position along b.
  [[nodiscard]] __device__ unsigned parts(unsigned before, unsigned after, unsigned past) const {
    const __half2 slope =
        __hfma2(pair_of(after), weights_[1], __hmul2(pair_of(before), weights_[0]));
    // The mantissa of 1 + past is past itself, so no conversion is needed:
    // (value, change) x (2, 1 + past) - (value, change) = (value, past change).
    unsigned factors = 0;  // (past & mantissa) | (2, 1); the compiler would take two instructions
    asm("lop3.b32 %0, %1, 0x03FF0000, %2, 0xEA;" : "=r"(factors) : "r"(past), "r"(0x3C004000U));
    return bits_of(__hfma2(slope, pair_of(factors), __hneg2(slope)));
  }

 private:
  int column_;
  __half2 weights_[2];
};

/// A thread's float32 sums for the samples of its run. The tensor core serves as an adder: the
/// first operand holds each lane's parts of four samples, and the second is a matrix of zeros and
/// ones that routes each pair to that lane's own accumulator. So one instruction converts and adds
/// eight float16 values per lane.
class RunSums {
 public:
  /// Adds run_segment samples from `first` on. All lanes of a warp must call it. `parts(k)` returns
  /// sample k as RunSampler::parts does.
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

/// Added to a position along b, so that truncating it to the weights' 10 bits rounds to nearest.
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

  /// Sample k, as RunSampler::parts returns it. One dp2a instruction multiplies the position's top
  /// byte by the pitch and adds the column's address.
  __device__ unsigned operator()(int k) const {
    const auto* const texels = static_cast<const unsigned*>(
        __cvta_shared_to_generic(__dp2a_hi(per_line_, place_of(k), column_)));
    return sampler_.parts(texels[0], texels[1], place_of(k) << 2U);
  }

  /// Whether any lane's segment from sample k on touches the stack.
  [[nodiscard]] __device__ bool meets(const SlopeStack& stack, const Window& window, int k) const {
    const int a = window.a + sampler_.column();
    const int from = window.b + static_cast<int>(place_of(k) >> 24U);
    const int to = window.b + static_cast<int>(place_of(k + run_segment - 1) >> 24U);
    return __any_sync(~0U, a >= -1 && a < stack.size[0] && max(from, to) >= -1 &&
                               min(from, to) < stack.size[1]) != 0;
  }

 private:
  /// Sample k's position along b in the window: 8 bits of line and 24 of fraction.
  [[nodiscard]] __device__ unsigned place_of(int k) const { return start_ + k * step_; }

  RunSampler sampler_;
  unsigned start_;
  unsigned step_;
  unsigned per_line_;
  unsigned column_;
};

}  // namespace ff::tomo::upright
