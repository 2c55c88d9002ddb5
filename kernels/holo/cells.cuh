// What the GPU's propagators share: the passes over a field's rows, and the layout between passes.
//
// Between the passes, values lie in cells of 2 rows x 2 columns. A cell is one 32-byte sector,
// which a pair of rows and a pair of columns both use whole, so no pass is spent on transposing.
#pragma once

#include "kernels/core/gpu/atomic_add.cuh"
#include "kernels/fft/line_stages.cuh"

namespace ff::holo {

/// A plane of cells. A cell holds two Pairs as the writing pass had them. The reading pass, whose
/// lines run the other way, takes one value from each Pair with `crosswise`. Cells are stored in
/// tiles of `band` row pairs x `group` column pairs, so that both directions find several in a
/// cache line and touch few pages.
struct Cells {
  static constexpr unsigned band = 16;
  static constexpr unsigned group = 2;

  Pair* pairs;
  unsigned groups;  ///< in a band
  Index size;       ///< in Pairs

  /// Room for that many planes. With an odd side, half of the last cells is read but never written.
  [[nodiscard]] static Array<Pair> allocate(Index planes, Index rows, Index columns) {
    return zeros<Pair>({planes, ceil_div(ceil_div(rows, 2), band),
                        ceil_div(ceil_div(columns, 2), group), Index{2} * band * group},
                       Device::cuda);
  }

  [[nodiscard]] static Cells first_of(const View<Pair>& planes) {
    return {planes.data(), static_cast<unsigned>(planes.extent(2)),
            planes.size() / planes.extent(0)};
  }

  [[nodiscard]] FF_HD Cells later(Index planes) const {
    return {pairs + planes * size, groups, size};
  }

  [[nodiscard]] __device__ Pair* at(unsigned row_pair, unsigned column_pair) const {
    const unsigned block = row_pair / band * groups + column_pair / group;
    return pairs + Index{2} * ((block * band + row_pair % band) * group + column_pair % group);
  }

  /// The block prefetches a group of columns to L2, if this pair is the group's first.
  __device__ void prefetch_columns(unsigned column_pair, unsigned row_pairs) const {
    constexpr unsigned in_cache_line = 128 / (2 * group * sizeof(Pair));
    if (column_pair % group != 0) return;
    for (unsigned row = threadIdx.x * in_cache_line; row < row_pairs;
         row += blockDim.x * in_cache_line) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(at(row, column_pair)));
    }
  }

  __device__ static Pair crosswise(const Pair* cell, unsigned line) {
    const Cx* const first = &cell->a + line % 2;
    return {read_once(first), read_once(first + 2)};
  }
};

// Only one thread ever adds to a value. The add is atomic only because that spares the wait for a
// load.
__device__ inline void put_value(Cx* to, Cx value, bool add) {
  if (add) return add_atomically(&to->re, float2{value.re, value.im});
  *to = value;
}

__device__ inline void put_pair(Pair* to, Pair value, bool add) {
  if (add) return add_atomically(&to->a.re, float4{value.a.re, value.a.im, value.b.re, value.b.im});
  *to = value;
}

/// The block transforms one phase of a pair of rows, whose values at x are pixel(x), and its
/// threads write the last stage's outputs to `taken`. Frequencies stay in the order of
/// LinePlan::bins.
template <class Lengths, class Pixel>
__device__ __forceinline__ void transform_row_pair(const LineLayout& line, int phase, int pair,
                                                   Cells taken, Pixel pixel) {
  begin_transform<Lengths>(line, phase, pixel);
  const int step = line.last().count;
  for_each_last_butterfly<Lengths>(
      line, phase, [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
        values.load(places, 1);
        values.forward();
#pragma unroll
        for (int k = 0; k < Radix; ++k) {
          const unsigned column = entry + k * step;
          taken.at(pair, column / 2)[column % 2] = values.at(k);
        }
      });
}

/// The block transforms a pair of rows back, phase by phase, and sums the phases in the field. Only
/// the columns that are kept are written.
template <class Lengths>
__device__ __forceinline__ void restore_row_pair(const LineLayout& line, int pair, Cells filtered,
                                                 int rows, Cx* field) {
  const int step = line.last().count;
  const auto gather = [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
#pragma unroll
    for (int k = 0; k < Radix; ++k) {
      const unsigned column = entry + k * step;
      values.set(k, Cells::crosswise(filtered.at(pair, column / 2), column));
    }
    values.inverse();
    values.store(places, 1);
  };
  Cx* const upper = field + Index{2} * pair * line.pixels;
  for (int phase = 0; phase < line.phases; ++phase) {
    if (phase > 0) __syncthreads();
    for_each_last_butterfly<Lengths>(line, phase, gather);
    end_inverse<Lengths>(line, phase, [&](int x, Pair value, bool add) {
      put_value(upper + x, value.a, add);
      if (2 * pair + 1 < rows) put_value(upper + line.pixels + x, value.b, add);
    });
  }
}

}  // namespace ff::holo
