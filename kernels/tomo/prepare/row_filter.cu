// Two more rows could be packed into the imaginary parts, but a row's rounding would then depend on
// its partner, and so on how the ranks divide the rows.
#include "kernels/tomo/prepare/row_filter.hpp"

#include "kernels/fft/line_stages.cuh"

namespace ff::tomo {
namespace {

constexpr int block_rows = 2;

/// A block filters two rows in shared memory: it pads them, transforms them, multiplies by the
/// response, transforms back and crops. A thread takes butterflies of both rows, as in
/// line_stages.cuh, and applies the response in registers between the two transforms, so no
/// spectrum reaches global memory.
///
/// `source` holds the batch's rows. `factors` is the response in the order of LinePlan::bins.
__global__ void __launch_bounds__(most_line_threads, 1)
    filter_row_pairs(const __grid_constant__ LineLayout line, const __grid_constant__ RowPass pass,
                     Range batch, const float* source, const float* factors) {
  const Index first = batch.begin + Index{blockIdx.x} * block_rows;
  const auto last = static_cast<int>(min(batch.end - first, Index{block_rows})) - 1;
  source += (first - batch.begin) * pass.columns;
  float* const target = pass.filtered + first * pass.kept;
  __shared__ float weights[block_rows];
  if (static_cast<int>(threadIdx.x) <= last)
    weights[threadIdx.x] = pass.view_weights[(first + threadIdx.x) / pass.rows_per_view];

  const int step = line.last().count;
  for (int phase = 0; phase < line.phases; ++phase) {
    begin_transform<PowerOfTwo>(line, phase, [&](int place) {
      const auto of = [&](int row) {
        return pass.padded(source + min(row, last) * pass.columns, place);
      };
      return Pair{{of(0), 0}, {of(1), 0}};
    });
    for_each_last_butterfly<PowerOfTwo>(
        line, phase, [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
          values.load(places, 1);
          values.forward();
#pragma unroll
          for (int k = 0; k < Radix; ++k) {
            const float factor = __ldg(factors + entry + k * step);
            values.set(k, {factor * values.a[k], factor * values.b[k]});
          }
          values.inverse();
          values.store(places, 1);
        });
    end_inverse<PowerOfTwo>(line, phase, [&](int place, Pair value, bool add) {
      const int column = pass.column_at(place);
      const float values[block_rows] = {value.a.re, value.b.re};
#pragma unroll
      for (int row = 0; row < block_rows; ++row) {
        if (column >= pass.kept || row > last) break;
        float& result = target[row * pass.kept + column];
        result = weights[row] * values[row] + (add ? result : 0);
      }
    });
  }
}

}  // namespace

void filter_rows(Cuda, const RowPass& pass, const std::vector<float>& response) {
  const LinePlan plan(pass.length, pass.length);
  std::vector<float> ordered;
  for (const int bin : plan.bins()) ordered.push_back(response[std::min(bin, pass.length - bin)]);
  const Array<float> factors = upload(ordered, Device::cuda);

  // A row that is too long for shared memory takes several phases. Each reads the whole row and
  // writes to the result, which may be the same array, so the rows are copied first.
  const bool copies = plan.layout().phases > 1;
  const Index most_rows = copies ? batch_rows(pass.count, pass.length) : Index{1} << 30;
  const Array<float> copied({copies ? most_rows : 0, pass.columns}, Device::cuda);
  for (const Range batch : split_range({0, pass.count}, most_rows)) {
    const View<const float> rows(pass.rows + batch.begin * pass.columns,
                                 {batch.size(), pass.columns}, Device::cuda);
    if (copies) copy(rows, copied.part({0, batch.size()}));
    launch(filter_row_pairs, plan.launch_size(ceil_div(batch.size(), block_rows)), plan.layout(),
           pass, batch, copies ? copied.data() : rows.data(), factors.data());
  }
}

}  // namespace ff::tomo
