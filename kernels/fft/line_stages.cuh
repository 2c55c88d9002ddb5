// The stages of the FFT that line_plan.cuh plans. A block holds one phase of two lines in shared
// memory. In each stage a thread takes one butterfly of both lines at a time: it loads the inputs
// into registers, transforms them, and stores them in place. The outermost stages move values
// straight between registers and global memory.
//
// A kernel calls begin_transform, then for_each_last_butterfly, in which it has the spectrum in
// registers and can filter it, and then end_inverse to transform back.
#pragma once

#include "kernels/core/gpu/loads.cuh"
#include "kernels/fft/line_plan.cuh"

namespace ff {

/// The twiddles of a butterfly's outputs 1, 2, 4 and so on. The others are products of these, since
/// a full table would cost more loads than the data. They are loaded first, so that their latency
/// overlaps the data's.
template <int Radix>
struct Powers {
  Cx at[5];

  __device__ Powers(const LineStage& stage, int within) {
#pragma unroll
    for (int bit = 0; 1 << bit < Radix; ++bit)
      at[bit] = read_only(stage.powers + (bit * stage.spacing + within));
  }
};

/// One butterfly of both lines, in a thread's registers.
template <int Radix>
struct Butterfly {
  Cx a[Radix];
  Cx b[Radix];

  [[nodiscard]] __device__ Pair at(int r) const { return {a[r], b[r]}; }

  __device__ void set(int r, Pair value) {
    a[r] = value.a;
    b[r] = value.b;
  }

  __device__ void scale(int r, Cx factor) { set(r, {a[r] * factor, b[r] * factor}); }

  __device__ void load(const Pair* first, int stride) {
#pragma unroll
    for (int r = 0; r < Radix; ++r) set(r, first[r * stride]);
  }

  __device__ void store(Pair* first, int stride) const {
#pragma unroll
    for (int r = 0; r < Radix; ++r) first[r * stride] = at(r);
  }

  __device__ void forward() {
    if constexpr (Radix > 1) butterfly(a), butterfly(b);
  }

  __device__ void inverse() {
    if constexpr (Radix > 1) inverse_butterfly(a), inverse_butterfly(b);
  }

  /// Multiplies output k by the stage's twiddle, and by `*common` where that is given.
  template <bool Inverse>
  __device__ __forceinline__ void twiddle(const Powers<Radix>& powers, const Cx* common) {
    Cx factors[Radix];
    int bit = -1;
#pragma unroll
    for (int k = 0; k < Radix; ++k) {
      if (k == 0 && common == nullptr) continue;
      if (k == 1 << (bit + 1)) ++bit;
      if (k == 0) {
        factors[k] = *common;
      } else if (k == 1 << bit && common == nullptr) {
        factors[k] = powers.at[bit];
      } else {
        factors[k] = factors[k - (1 << bit)] * powers.at[bit];
      }
      scale(k, Inverse ? conj(factors[k]) : factors[k]);
    }
  }
};

/// The radices that a kernel is compiled for. Each adds seconds of compile time.
struct AnyLength {
  using Usual = Radices;
  using First = FirstRadices;
};

struct SmoothLength {
  using Usual = Radices;
  using First = std::integer_sequence<int>;
};

struct PowerOfTwo {
  using Usual = std::integer_sequence<int, 2, 4, 8, 16>;
  using First = std::integer_sequence<int>;
};

/// A thread takes every `step`-th butterfly of a stage, from `first` on and before `end`.
struct Turns {
  int first;
  int end;
  int step;
};

__device__ inline Turns turns_in_block(const LineStage& stage) {
  return {static_cast<int>(threadIdx.x), stage.count, static_cast<int>(blockDim.x)};
}

/// For the stages after the first. A team is the threads that must synchronise: a warp if by_warps,
/// and else the block.
__device__ inline Turns turns_in_team(const LineLayout& line, const LineStage& stage) {
  if (!line.by_warps) return turns_in_block(stage);
  const int begin = static_cast<int>(threadIdx.x) / warp_size * stage.of_warp;
  return {begin + static_cast<int>(threadIdx.x) % warp_size,
          min(begin + stage.of_warp, stage.count), warp_size};
}

__device__ inline void wait_for_team(const LineLayout& line) {
  line.by_warps ? __syncwarp() : __syncthreads();
}

/// If the stage has this radix, calls work(an empty Butterfly, its number) for each of this
/// thread's butterflies and returns true.
template <int Radix, class Work>
__device__ __forceinline__ bool for_each_butterfly_of(const LineStage& stage, Turns turns,
                                                      Work work) {
  if (stage.radix != Radix) return false;
#pragma unroll 1
  for (int number = turns.first; number < turns.end; number += turns.step) {
    Butterfly<Radix> values;
    work(values, number);
  }
  return true;
}

/// Returns whether the stage's radix is one of these.
template <class Work, int... Radix>
__device__ __forceinline__ bool for_each_butterfly(std::integer_sequence<int, Radix...>,
                                                   const LineStage& stage,
                                                   [[maybe_unused]] Turns turns,
                                                   [[maybe_unused]] Work work) {
  return (for_each_butterfly_of<Radix>(stage, turns, work) || ...);
}

template <class Lengths, class Work>
__device__ __forceinline__ void for_each_first_butterfly(const LineStage& stage, Work work) {
  const Turns turns = turns_in_block(stage);
  if (for_each_butterfly(typename Lengths::Usual(), stage, turns, work) ||
      for_each_butterfly(typename Lengths::First(), stage, turns, work))
    return;
  for_each_butterfly_of<1>(stage, turns, work);
}

__device__ inline Pair* shared_place(const LineLayout& line, int place) {
  return shared_memory<Pair>() + place + __umulhi(place, line.gaps);
}

/// The stages between the first and the last, with the barriers around them.
template <class Lengths, bool Inverse>
__device__ __forceinline__ void run_inner_stages(const LineLayout& line) {
  if constexpr (!Inverse) __syncthreads();
#pragma unroll 1
  for (int i = 1; i < line.stage_count - 1; ++i) {
    const LineStage& stage = line.stages[Inverse ? line.stage_count - 1 - i : i];
    if constexpr (Inverse) wait_for_team(line);
    for_each_butterfly(typename Lengths::Usual(), stage, turns_in_team(line, stage),
                       [&]<int Radix>(Butterfly<Radix>& values, int number) {
                         const auto run = static_cast<int>(__umulhi(number, stage.inverse));
                         const int within = number - run * stage.spacing;
                         const Powers<Radix> powers(stage, within);
                         Pair* const first =
                             shared_place(line, run * stage.spacing * Radix + within);
                         values.load(first, stage.stride);
                         if constexpr (Inverse) values.template twiddle<true>(powers, nullptr);
                         Inverse ? values.inverse() : values.forward();
                         if constexpr (!Inverse) values.template twiddle<false>(powers, nullptr);
                         values.store(first, stage.stride);
                       });
    if constexpr (!Inverse) wait_for_team(line);
  }
  if constexpr (Inverse) __syncthreads();
}

/// Calls work(an empty Butterfly, its inputs in shared memory, entry) for each of this thread's
/// butterflies in the last stage. Its output k is at entry + k line.last().count in LinePlan::bins.
template <class Lengths = AnyLength, class Work>
__device__ __forceinline__ void for_each_last_butterfly(const LineLayout& line, int phase,
                                                        Work work) {
  const auto place = [&]<int Radix>(Butterfly<Radix>& values, int number) {
    work(values, shared_memory<Pair>() + number * (Radix | 1), phase * line.length + number);
  };
  const Turns turns = turns_in_team(line, line.last());
  if (!for_each_butterfly(typename Lengths::Usual(), line.last(), turns, place))
    for_each_butterfly_of<1>(line.last(), turns, place);
}

__device__ inline Cx fold_turn(const LineLayout& line, int phase, int fold) {
  return read_only(line.fold_turns + Index{phase} * fold % line.phases);
}

/// Runs all forward stages of one phase but the last. pixel(n) returns value n of both lines.
template <class Lengths = AnyLength, class Pixel>
__device__ __forceinline__ void begin_transform(const LineLayout& line, int phase, Pixel pixel) {
  const LineStage& stage = line.stages[0];
  for_each_first_butterfly<Lengths>(stage, [&]<int Radix>(Butterfly<Radix>& values, int within) {
    const Powers<Radix> powers(stage, within);
    const Cx common = read_only(line.within_turns + phase * stage.spacing + within);
#pragma unroll
    for (int r = 0; r < Radix; ++r) {
      const int n = within + r * stage.spacing;
      values.set(r, n < line.pixels ? pixel(n) : Pair{});
    }
#pragma unroll 1
    for (int fold = 1; fold * line.length < line.pixels; ++fold) {
      const Cx factor = fold_turn(line, phase, fold);
#pragma unroll
      for (int r = 0; r < Radix; ++r) {
        const int n = fold * line.length + within + r * stage.spacing;
        const Pair more = n < line.pixels ? pixel(n) : Pair{};
        values.set(r, {values.a[r] + factor * more.a, values.b[r] + factor * more.b});
      }
    }
    if (phase > 0) {
#pragma unroll
      for (int r = 1; r < Radix; ++r) {
        values.scale(r, read_only(line.radix_turns + phase * Radix + r));
      }
    }
    values.forward();
    values.template twiddle<false>(powers, &common);
    values.store(shared_place(line, within), stage.stride);
  });
  run_inner_stages<Lengths, false>(line);
}

/// The adjoint of begin_transform. It calls put(n, value n of both lines, add), which must store in
/// the first phase and add in the others. A thread gets the same n in every phase, so the adds do
/// not race.
template <class Lengths = AnyLength, class Put>
__device__ __forceinline__ void end_inverse(const LineLayout& line, int phase, Put put) {
  run_inner_stages<Lengths, true>(line);
  const LineStage& stage = line.stages[0];
  for_each_first_butterfly<Lengths>(stage, [&]<int Radix>(Butterfly<Radix>& values, int within) {
    const Powers<Radix> powers(stage, within);
    const Cx common = read_only(line.within_turns + phase * stage.spacing + within);
    values.load(shared_place(line, within), stage.stride);
    values.template twiddle<true>(powers, &common);
    values.inverse();
    if (phase > 0) {
#pragma unroll
      for (int r = 1; r < Radix; ++r) {
        values.scale(r, conj(read_only(line.radix_turns + phase * Radix + r)));
      }
    }
#pragma unroll
    for (int r = 0; r < Radix; ++r) {
      const int n = within + r * stage.spacing;
      if (n < line.pixels) put(n, values.at(r), phase > 0);
    }
#pragma unroll 1
    for (int fold = 1; fold * line.length < line.pixels; ++fold) {
      const Cx factor = conj(fold_turn(line, phase, fold));
#pragma unroll
      for (int r = 0; r < Radix; ++r) {
        const int n = fold * line.length + within + r * stage.spacing;
        if (n < line.pixels) put(n, Pair{factor * values.a[r], factor * values.b[r]}, phase > 0);
      }
    }
  });
}

}  // namespace ff
