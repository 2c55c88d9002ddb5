// The three passes of propagator.hpp on the GPU. In each, a block transforms two rows or two
// columns in shared memory, and a thread takes butterflies of both, as in line_stages.cuh.
// line_plan.cuh defines the phases into which a padded line is split.
//
// Between the passes, values lie in cells of 2 rows x 2 columns. A cell is one 32-byte sector,
// which a pair of rows and a pair of columns both use whole, so no pass is spent on transposing.
#include "kernels/holo/propagator.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/core/gpu/atomic_add.cuh"
#include "kernels/fft/line_stages.cuh"

namespace ff {

template void for_each(Cuda, Index, holo::loops::AxisTerms);

namespace holo {
namespace {

/// A plane of cells. A cell holds two Pairs as the writing pass had them. The reading pass, whose
/// lines run the other way, takes one value from each Pair with `crosswise`. Cells are stored in
/// tiles of `band` row pairs x `group` column pairs, so that both directions find several in a
/// cache line and touch few pages.
struct Cells {
  static constexpr unsigned band = 16;
  static constexpr unsigned group = 2;

  Pair* pairs;
  unsigned groups;  ///< in a band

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
__device__ void put_value(Cx* to, Cx value, bool add) {
  if (add) return add_atomically(&to->re, float2{value.re, value.im});
  *to = value;
}

__device__ void put_pair(Pair* to, Pair value, bool add) {
  if (add) return add_atomically(&to->a.re, float4{value.a.re, value.a.im, value.b.re, value.b.im});
  *to = value;
}

/// The first pass. A block transforms one phase of a pair of the field's rows, and its threads
/// write the last stage's outputs to `taken`. Frequencies stay in the order of LinePlan::bins.
__global__ void __launch_bounds__(most_line_threads, 1)
    transform_rows(const __grid_constant__ LineLayout line, const Cx* field, int rows,
                   Cells taken) {
  const auto phase = static_cast<int>(blockIdx.x % line.phases);
  const auto pair = static_cast<int>(blockIdx.x / line.phases);
  const Cx* const upper = field + Index{2} * pair * line.pixels;
  const Cx* const lower = 2 * pair + 1 < rows ? upper + line.pixels : upper;
  begin_transform(line, phase,
                  [&](int x) { return Pair{read_once(upper + x), read_once(lower + x)}; });
  const int step = line.last().count;
  for_each_last_butterfly(line, phase,
                          [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
                            values.load(places, 1);
                            values.forward();
#pragma unroll
                            for (int k = 0; k < Radix; ++k) {
                              const unsigned column = entry + k * step;
                              taken.at(pair, column / 2)[column % 2] = values.at(k);
                            }
                          });
}

/// The second pass. A block takes a pair of columns through all phases: it transforms them,
/// multiplies by T, transforms back, and adds the rows that are kept to `filtered`. A thread works
/// out T for the frequencies in its registers, so neither T nor the 2-D spectrum is ever in global
/// memory.
///
/// Long columns leave room for one block on a multiprocessor, so little hides the latency of its
/// loads. Each block therefore prefetches for the one that is `ahead` blocks later.
__global__ void __launch_bounds__(most_line_threads, 1)
    filter_columns(const __grid_constant__ LineLayout line, TransferTables tables, int columns,
                   Cells taken, Cells filtered, unsigned ahead) {
  const unsigned pair = blockIdx.x;
  const int step = line.last().count;
  const auto filter = [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
    values.load(places, 1);
    values.forward();
    const AxisTerm left = tables.across[2 * pair];
    const AxisTerm right = tables.across[min(2 * pair + 1, columns - 1)];
#pragma unroll
    for (int k = 0; k < Radix; ++k) {
      const AxisTerm row = tables.down[entry + k * step];
      values.set(k, {values.a[k] * tables.at(row, left), values.b[k] * tables.at(row, right)});
    }
    values.inverse();
    values.store(places, 1);
  };
  // The spectrum waits in shared memory while the registers add up T.
  const auto filter_by_series = [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
    values.load(places, 1);
    values.forward();
    values.store(places, 1);
    asm volatile("" ::: "memory");
    values = {};
    const TransferTables::Series& series = tables.series;
#pragma unroll 1
    for (int first = 0; first < series.terms * series.pitch; first += series.pitch) {
      const Cx left = read_only(series.across + first + 2 * pair);
      const Cx right = read_only(series.across + first + min(2 * pair + 1, columns - 1));
#pragma unroll
      for (int k = 0; k < Radix; ++k) {
        const Cx row = read_only(series.down + first + entry + k * step);
        values.set(k, {values.a[k] + row * left, values.b[k] + row * right});
      }
    }
#pragma unroll
    for (int k = 0; k < Radix; ++k) {
      values.set(k, {values.a[k] * places[k].a, values.b[k] * places[k].b});
    }
    values.inverse();
    values.store(places, 1);
  };
  for (int phase = 0; phase < line.phases; ++phase) {
    begin_transform(line, phase,
                    [&](unsigned y) { return Cells::crosswise(taken.at(y / 2, pair), y); });
    if (phase + 1 == line.phases && pair + ahead < gridDim.x)
      taken.prefetch_columns(pair + ahead, (line.pixels + 1) / 2);
    if (tables.series.terms > 0) {
      for_each_last_butterfly(line, phase, filter_by_series);
    } else {
      for_each_last_butterfly(line, phase, filter);
    }
    end_inverse(line, phase, [&](unsigned y, Pair value, bool add) {
      put_pair(filtered.at(y / 2, pair) + y % 2, value, add);
    });
  }
}

/// The third pass. A block transforms a pair of rows back, phase by phase, and sums the phases in
/// the field. Only the columns that are kept are written.
__global__ void __launch_bounds__(most_line_threads, 1)
    restore_rows(const __grid_constant__ LineLayout line, Cells filtered, int rows, Cx* field) {
  const auto pair = static_cast<int>(blockIdx.x);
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
    for_each_last_butterfly(line, phase, gather);
    end_inverse(line, phase, [&](int x, Pair value, bool add) {
      put_value(upper + x, value.a, add);
      if (2 * pair + 1 < rows) put_value(upper + line.pixels + x, value.b, add);
    });
  }
}

class CudaPropagator final : public Propagator {
 public:
  CudaPropagator(const Shape& field, const Shape& padded)
      : Propagator(field, padded),
        down_(field[0], padded[0]),
        across_(field[1], padded[1]),
        rows_(static_cast<int>(field[0])),
        row_pairs_(ceil_div(field[0], 2)),
        column_pairs_(ceil_div(padded[1], 2)),
        // With an odd side, half of the last cells is read but never written.
        cells_(zeros<Pair>(
            {2, ceil_div(row_pairs_, Cells::band), ceil_div(column_pairs_, Cells::group),
             Index{2} * Cells::band * Cells::group},
            Device::cuda)) {
    std::vector<int> bins = down_.bins();
    for (const int bin : across_.bins()) bins.push_back(bin);
    order_bins(bins, Device::cuda);
  }

  void take(const View<const Complex>& field) override {
    launch(transform_rows, across_.launch_size(row_pairs_ * across_.layout().phases),
           across_.layout(), cx(field), rows_, cells(0));
  }

 private:
  [[nodiscard]] Cells cells(Index which) const {
    return {cells_.part({which, which + 1}).data(), static_cast<unsigned>(cells_.extent(2))};
  }

  void filter(const TransferTables& tables, Cx* field) override {
    launch(filter_columns, down_.launch_size(column_pairs_), down_.layout(), tables,
           static_cast<int>(padded_[1]), cells(0), cells(1),
           gpu_attribute(cudaDevAttrMultiProcessorCount));
    launch(restore_rows, across_.launch_size(row_pairs_), across_.layout(), cells(1), rows_, field);
  }

  LinePlan down_;
  LinePlan across_;
  int rows_;
  Index row_pairs_;
  Index column_pairs_;
  Array<Pair> cells_;
};

}  // namespace

std::unique_ptr<Propagator> plan_propagator(Cuda, const Shape& field, const Shape& padded) {
  return std::make_unique<CudaPropagator>(field, padded);
}

}  // namespace holo
}  // namespace ff
