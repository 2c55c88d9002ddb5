// How a thread interpolates a run from a SlopeStack's texels, and adds up its samples.
#pragma once

#include "kernels/core/gpu/async_copy.cuh"
#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/gpu/tensor_core.cuh"
#include "kernels/tomo/ray/upright_kernels.cuh"

namespace ff::tomo::upright {

/// The pair (2, 1 + past), from the low 26 bits of a fraction. The mantissa of 1 + past is past
/// itself, so no conversion is needed.
__device__ inline __half2 two_and_one_plus(unsigned past) {
  unsigned pair = 0;  // (past & mantissa) | (2, 1); the compiler would take two instructions
  asm("lop3.b32 %0, %1, 0x03FF0000, %2, 0xEA;" : "=r"(pair) : "r"(past), "r"(0x3C004000U));
  return pair_of(pair);
}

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
  /// the change to the next. fetch(a, b) gives the texel that far from the sample's column and
  /// line. The low 26 bits of `past` are the sample's fractional position along b.
  template <class Fetch>
  [[nodiscard]] __device__ unsigned parts(const Fetch& fetch, unsigned past) const {
    const unsigned before = fetch(0, 0);
    const unsigned after = fetch(1, 0);
    const __half2 slope =
        __hfma2(pair_of(after), weights_[1], __hmul2(pair_of(before), weights_[0]));
    // (value, change) x (2, 1 + past) - (value, change) = (value, past change).
    return bits_of(__hfma2(slope, two_and_one_plus(past), __hneg2(slope)));
  }

 private:
  int column_;
  __half2 weights_[2];
};

/// A part of the sum under a tent that is |per_b| lines wide on each side, in a run that lies on a
/// whole column. Its texels hold the values of two lines. It takes the two that are `Reach` lines
/// to either side of the sample's, or for 0 that one.
template <int Reach>
class TentSampler {
 public:
  __device__ explicit TentSampler(const Run& run) : column_(static_cast<int>(run.a)) {
    // The line j beyond the sample's has the weight max(0, weight - |j - past| fall). On either
    // side of the sample that is linear in 1 + past. The slope's rounding is made good at past =
    // 1/2.
    const float fall = __half2float(__float2half_rn(__fdividef(run.weight, fabsf(run.per_b))));
    const auto slope = [&](int j) { return j > 0 ? fall : -fall; };
    const auto offset = [&](int j) {
      return run.weight - fall * fabsf(static_cast<float>(j) - 0.5F) - 1.5F * slope(j);
    };
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const int j = side == 0 ? -Reach : Reach;
      slopes_[side] = __floats2half2_rn(slope(j), slope(j + 1));
      offsets_[side] = __floats2half2_rn(offset(j), offset(j + 1));
    }
  }

  [[nodiscard]] __device__ int column() const { return column_; }

  /// As RunSampler::parts.
  template <class Fetch>
  [[nodiscard]] __device__ unsigned parts(const Fetch& fetch, unsigned past) const {
    const __half2 one_plus = __high2half2(two_and_one_plus(past));
    const auto weights = [&](int side) {
      return __hfma2_sat(one_plus, slopes_[side], offsets_[side]);
    };
    const __half2 first = __hmul2(weights(0), pair_of(fetch(0, -Reach)));
    return bits_of(Reach > 0 ? __hfma2(weights(1), pair_of(fetch(0, Reach)), first) : first);
  }

 private:
  int column_;
  __half2 slopes_[2];
  __half2 offsets_[2];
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
template <class Sampler>
class WindowRun {
 public:
  __device__ WindowRun(const Sampler& sampler, const Run& run, const Window& window,
                       const unsigned* slot)
      : sampler_(sampler),
        start_(static_cast<unsigned>((run.b + half_step) * 0x1p24F)),
        step_(static_cast<int>(rintf(run.per_b * 0x1p24F))),
        per_line_(window.pitch * sizeof(unsigned) << 16U),
        column_(shared_address(slot + sampler_.column())) {}

  /// Sample k, as RunSampler::parts returns it. One dp2a instruction multiplies the position's top
  /// byte by the pitch and adds the column's address.
  __device__ unsigned operator()(int k) const {
    const auto* const texels = static_cast<const unsigned*>(
        __cvta_shared_to_generic(__dp2a_hi(per_line_, place_of(k), column_)));
    // Only tents reach other lines.
    const auto fetch = [&](int a, int b) { return texels[b * Passing::pitch + a]; };
    return sampler_.parts(fetch, place_of(k) << 2U);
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

  Sampler sampler_;
  unsigned start_;
  unsigned step_;
  unsigned per_line_;
  unsigned column_;
};

}  // namespace ff::tomo::upright
