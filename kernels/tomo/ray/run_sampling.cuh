// How a thread interpolates a run from a SlopeStack's texels, and adds up its samples.
#pragma once

#include "kernels/core/gpu/async_copy.cuh"
#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/gpu/tensor_core.cuh"
#include "kernels/tomo/ray/upright_kernels.cuh"

namespace ff::tomo::upright {

/// (bits & mask) | others. The compiler would take two instructions.
__device__ inline unsigned masked_into(unsigned bits, unsigned mask, unsigned others) {
  asm("lop3.b32 %0, %0, %1, %2, 0xEA;" : "+r"(bits) : "r"(mask), "r"(others));
  return bits;
}

/// The pair (2, 1 + past), from the low 26 bits of a fraction. The mantissa of 1 + past is past
/// itself, so no conversion is needed.
__device__ inline __half2 two_and_one_plus(unsigned past) {
  return pair_of(masked_into(past, 0x03FF0000U, 0x3C004000U));
}

/// Bilinear interpolation in float16 between two texels of a line, which have these weights.
/// Returns two float16 values whose sum is the sample: the value on its line, and `past` times the
/// change to the next. The low 26 bits of `past` are the sample's fractional position along b.
__device__ inline unsigned bilinear_parts(const unsigned* texels, const __half2& weights,
                                          unsigned past) {
  const __half2 slope = __hfma2(pair_of(texels[1]), __high2half2(weights),
                                __hmul2(pair_of(texels[0]), __low2half2(weights)));
  // (value, change) x (2, 1 + past) - (value, change) = (value, past change).
  return bits_of(__hfma2(slope, two_and_one_plus(past), __hneg2(slope)));
}

/// Evenly spaced positions along b on one column of a window in shared memory, with 8 bits of line
/// and 24 of fraction.
class ColumnPlaces {
 public:
  __device__ ColumnPlaces(const unsigned* column, int pitch, float b, float per_b)
      // Half a step more, so that truncating to the weights' 10 bits rounds to nearest.
      : start_(static_cast<unsigned>((b + 0x1p-11F) * 0x1p24F)),
        step_(static_cast<int>(rintf(per_b * 0x1p24F))),
        per_line_(pitch * sizeof(unsigned) << 16U),
        column_(shared_address(column)) {}

  /// One dp2a instruction multiplies the position's top byte by the pitch and adds the column's
  /// address.
  [[nodiscard]] __device__ const unsigned* texel(int k) const {
    return static_cast<const unsigned*>(
        __cvta_shared_to_generic(__dp2a_hi(per_line_, place_of(k), column_)));
  }

  /// A plain shift would become a product, and join the arithmetic in the busiest pipe.
  [[nodiscard]] __device__ unsigned past(int k) const {
    return __funnelshift_l(place_of(k), place_of(k), 2);
  }

 private:
  [[nodiscard]] __device__ unsigned place_of(int k) const { return start_ + k * step_; }

  unsigned start_;
  unsigned step_;
  unsigned per_line_;
  unsigned column_;
};

/// An upright run in a window, with weights of 11 bits along a and of 10 along b. It has one a, so
/// its weights along a are worked out once.
class UprightSampler {
 public:
  __device__ UprightSampler(const Run& run, const unsigned* window, int pitch)
      : places_(window + static_cast<int>(run.a), pitch, run.b, run.per_b) {
    // Round to a multiple of 2^-11, so that past and 1 - past are both exact in float16.
    const float past = (run.a - truncf(run.a) + 0x1p12F) - 0x1p12F;
    weights_ = __floats2half2_rn(run.weight * (1 - past), run.weight * past);
  }

  /// The function that gives each sample from `first` on, as bilinear_parts does.
  [[nodiscard]] __device__ auto segment(int first) const {
    return [this, first](int k) {
      return bilinear_parts(places_.texel(first + k), weights_, places_.past(first + k));
    };
  }

 private:
  ColumnPlaces places_;
  __half2 weights_;
};

/// A segment of a tilted run counts as evenly spaced, with one weight.
constexpr float segment_middle = 0.5F * (run_segment - 1);

/// The mean square of the samples' distances from there. It gives their mean shift by a run's bend.
constexpr float segment_variance = (run_segment * run_segment - 1) / 12.0F;

/// A tilted run in a window, with weights of 10 bits. `Fades` lets its weight change with the
/// magnification squared.
///
/// A float from 2^13 on has 10 bits of fraction. So its low half is a position with 6 bits of whole
/// part, which counts from 32 before a segment's middle. The halves for a and b share a register.
template <bool Fades>
class TiltedSampler {
 public:
  __device__ TiltedSampler(const Run& run, const unsigned* window, int pitch)
      : run_(run),
        pitch_(pitch),
        origin_(shared_address(window) -
                sizeof(unsigned) * (pitch + 1U) * (from >> fraction_bits)) {}

  /// As UprightSampler's.
  [[nodiscard]] __device__ auto segment(int first) const {
    const float middle = static_cast<float>(first) + segment_middle;
    const float shrinking = __fdividef(1, 1 + middle * run_.bend);
    const float steps = middle * shrinking - segment_variance * run_.bend;
    const unsigned a = __float_as_uint(run_.a + steps * run_.per_a + 0x1p13F);
    const unsigned b = __float_as_uint(run_.b + steps * run_.per_b + 0x1p13F);
    const unsigned corner =
        origin_ + sizeof(unsigned) * ((b >> fraction_bits) * pitch_ + (a >> fraction_bits));
    const float2 start{from_fraction(a), from_fraction(b)};
    const float square = shrinking * shrinking;
    const float2 step{run_.per_a * square, run_.per_b * square};
    const float weight = Fades ? run_.weight * square : 1;
    const __half2 slopes = __floats2half2_rn(-weight, weight);
    const __half2 offsets = __hmul2(slopes, __floats2half2_rn(-2, -1));
    const unsigned per_byte = pitch_ << 24U | 1U << 8U;
    return [=](int k) {
      const float along = static_cast<float>(k) - segment_middle;
      const unsigned both = __byte_perm(__float_as_uint(fmaf(along, step.x, start.x)),
                                        __float_as_uint(fmaf(along, step.y, start.y)), 0x5410);
      // Without its two bits of fraction, a top byte is the whole part times a texel's 4 bytes.
      const unsigned address = __dp4a(both & 0xFC00FC00U, per_byte, corner);
      const __half2 one_plus = __low2half2(pair_of(masked_into(both, 0x3FFU, 0x3C00U)));
      return bilinear_parts(static_cast<const unsigned*>(__cvta_shared_to_generic(address)),
                            __hfma2(one_plus, slopes, offsets), both);
    };
  }

 private:
  static constexpr unsigned fraction_bits = 10;
  static constexpr unsigned from = 0x46008000U;  ///< the bits of 2^13 + 32

  __device__ static float from_fraction(unsigned place) {
    return __uint_as_float(masked_into(place, (1U << fraction_bits) - 1, from));
  }

  Run run_;
  unsigned pitch_;
  unsigned origin_;
};

/// A part of the sum under a Passage's tents, which are |per_b| lines wide on each side. Its texels
/// hold the values of two lines. It takes the two that are `Reach` lines to either side of the
/// sample's, or for 0 that one.
template <int Reach, bool Tilted>
class TentSampler {
 public:
  __device__ TentSampler(const Passage& passage, const unsigned* window)
      : places_(window + static_cast<int>(passage.a), Passing::pitch, passage.b, passage.per_b) {
    // The line j beyond the sample's has the weight max(0, height - |j - past| fall). On either
    // side of the sample that is linear in 1 + past. The slope's rounding is made good at past =
    // 1/2.
    const float height = Tilted ? 1 : tent(passage.beside);
    const float fall = __half2float(__float2half_rn(__fdividef(height, fabsf(passage.per_b))));
    const auto slope = [&](int j) { return j > 0 ? fall : -fall; };
    const auto offset = [&](int j) {
      return height - fall * fabsf(static_cast<float>(j) - 0.5F) - 1.5F * slope(j);
    };
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const int j = side == 0 ? -Reach : Reach;
      slopes_[side] = __floats2half2_rn(slope(j), slope(j + 1));
      offsets_[side] = __floats2half2_rn(offset(j), offset(j + 1));
    }
    const float to_end = passage.per_b > 0 ? passage.slant : -passage.slant;
    slant_ = __float2half2_rn(passage.slant);
    ends_ = __floats2half2_rn(passage.beside - to_end, passage.beside + to_end);
    to_middle_ = __floats2half2_rn(to_end, -to_end);
  }

  /// As UprightSampler's.
  [[nodiscard]] __device__ auto segment(int first) const {
    return [this, first](int k) { return parts(first + k); };
  }

 private:
  [[nodiscard]] __device__ unsigned parts(int k) const {
    const unsigned* const texel = places_.texel(k);
    const __half2 one_plus = __high2half2(two_and_one_plus(places_.past(k)));
    const __half2 ends = __hfma2(__float2half2_rn(static_cast<float>(k)), slant_, ends_);
    const auto weights = [&](int side) {
      __half2 under_tent = __hfma2_sat(one_plus, slopes_[side], offsets_[side]);
      if constexpr (!Tilted) return under_tent;
      // Each ray passes at its own distance, between those at the tent's end and in its middle.
      const auto own = [&](const __half2& both) {
        if constexpr (Reach == 0) return both;
        return side == 0 ? __low2half2(both) : __high2half2(both);
      };
      const __half2 beside = __hfma2(under_tent, own(to_middle_), own(ends));
      return __hfma2_sat(__habs2(beside), __hneg2(under_tent), under_tent);
    };
    const __half2 first = __hmul2(weights(0), pair_of(texel[-Reach * Passing::pitch]));
    if constexpr (Reach == 0) return bits_of(first);
    return bits_of(__hfma2(weights(1), pair_of(texel[Reach * Passing::pitch]), first));
  }

  ColumnPlaces places_;
  __half2 slopes_[2];
  __half2 offsets_[2];
  __half2 slant_;
  __half2 ends_;  ///< Passage::beside at the two ends of the first tent
  __half2 to_middle_;
};

/// A thread's float32 sums for the samples of its run. The tensor core serves as an adder: the
/// first operand holds each lane's parts of four samples, and the second is a matrix of zeros and
/// ones that routes each pair to that lane's own accumulator. So one instruction converts and adds
/// eight float16 values per lane.
class RunSums {
 public:
  /// Adds run_segment samples from `first` on. All lanes of a warp must call it. `parts(k)` returns
  /// the segment's sample k as bilinear_parts does.
  template <class Parts>
  __device__ void add_segment(int first, const Parts& parts) {
#pragma unroll
    for (int k = 0; k < run_segment; k += 4) {
      add_product({parts(k), parts(k + 2), parts(k + 1), parts(k + 3)}, routes_[0], routes_[1],
                  values[(first + k) / 4]);
    }
  }

  float values[run_length / 4][4] = {};

 private:
  __device__ static unsigned route(unsigned sum) {
    const unsigned lane = threadIdx.x % warp_size;
    unsigned ones = lane / 4 - 2 * (lane % 4) == sum ? 0x3C003C00U : 0;
    asm("" : "+r"(ones));  // or the compiler would work it out again at each use
    return ones;
  }

  unsigned routes_[2] = {route(0), route(1)};
};

/// Slow forms of a sample, straight from global memory, for the rare window that is too large for
/// shared memory. Positions are relative to (a, b).
class StackSampler {
 public:
  __device__ StackSampler(const SlopeStack& stack, int layer, int a, int b)
      : stack_(stack), layer_(layer), a_(a), b_(b) {}

  [[nodiscard]] __device__ float2 texel(float a, float b) const {
    const int column = a_ + static_cast<int>(a);
    const int line = b_ + static_cast<int>(b);
    if (!stack_.holds(column, line)) return {0, 0};
    return __half22float2(pair_of(stack_.data[stack_.index_of(column, line, layer_)]));
  }

 private:
  SlopeStack stack_;
  int layer_;
  int a_;
  int b_;
};

/// The two halves keep a tent's sum within float16's range.
__device__ inline unsigned as_parts(float sample) {
  return bits_of(__float2half2_rn(sample / 2));
}

__device__ __noinline__ inline unsigned slow_parts(StackSampler from, const Run run, int k,
                                                   bool fades) {
  const float shrinking = run.shrinking(static_cast<float>(k));
  const float a = run.a + static_cast<float>(k) * shrinking * run.per_a;
  const float b = run.b + static_cast<float>(k) * shrinking * run.per_b;
  float sum = 0;
  for (const float column : {floorf(a), floorf(a) + 1}) {
    const float2 slope = from.texel(column, floorf(b));
    sum += tent(a - column) * (slope.x + (b - floorf(b)) * slope.y);
  }
  return as_parts(sum * run.weight * (fades ? shrinking * shrinking : 1));
}

__device__ __noinline__ inline unsigned slow_parts(StackSampler from, const Passage passage, int k,
                                                   int reach) {
  const float b = passage.b + static_cast<float>(k) * passage.per_b;
  float sum = 0;
  for (int beyond = -reach; beyond <= reach + 1; ++beyond) {
    const float line = floorf(b) + static_cast<float>(beyond);
    const float higher = __fdividef(line - b, passage.per_b);
    sum += tent(higher) * tent(passage.beside + (static_cast<float>(k) + higher) * passage.slant) *
           from.texel(passage.a, line).x;
  }
  return as_parts(sum);
}

}  // namespace ff::tomo::upright
