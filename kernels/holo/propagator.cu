// The three passes of propagator.hpp on the GPU. In each, a block transforms two rows or two
// columns in shared memory, and a thread takes butterflies of both, as in line_stages.cuh.
// line_plan.cuh defines the phases into which a padded line is split.
#include "kernels/holo/propagator.hpp"

#include "kernels/core/elementwise.cuh"
#include "kernels/holo/cells.cuh"

namespace ff {

template void for_each(Cuda, Index, holo::loops::AxisTerms);

namespace holo {
namespace {

/// The first pass. A block transforms one phase of a pair of the field's rows.
__global__ void __launch_bounds__(most_line_threads, 1)
    transform_rows(const __grid_constant__ LineLayout line, const Cx* field, int rows,
                   Cells taken) {
  const auto phase = static_cast<int>(blockIdx.x % line.phases);
  const auto pair = static_cast<int>(blockIdx.x / line.phases);
  const Cx* const upper = field + Index{2} * pair * line.pixels;
  const Cx* const lower = 2 * pair + 1 < rows ? upper + line.pixels : upper;
  transform_row_pair<AnyLength>(line, phase, pair, taken, [&](int x) {
    return Pair{read_once(upper + x), read_once(lower + x)};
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

/// The third pass. A block transforms a pair of rows back.
__global__ void __launch_bounds__(most_line_threads, 1)
    restore_rows(const __grid_constant__ LineLayout line, Cells filtered, int rows, Cx* field) {
  restore_row_pair<AnyLength>(line, static_cast<int>(blockIdx.x), filtered, rows, field);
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
        cells_(Cells::allocate(2, field[0], padded[1])) {
    std::vector<int> bins = down_.bins();
    for (const int bin : across_.bins()) bins.push_back(bin);
    order_bins(bins, Device::cuda);
  }

  void take(const View<const Complex>& field) override {
    launch(transform_rows, across_.launch_size(row_pairs_ * across_.layout().phases),
           across_.layout(), cx(field), rows_, cells(0));
  }

 private:
  [[nodiscard]] Cells cells(Index which) const { return Cells::first_of(cells_).later(which); }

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
