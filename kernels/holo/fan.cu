// The fan of fan.hpp on the GPU. As in propagator.cu, a block transforms two rows or two columns.
// A column's spectrum stays in a second copy of the lines in shared memory while the block goes
// through the planes. A thread has the same frequencies for each plane, so that copy needs no
// barriers.
#include "kernels/holo/fan.hpp"

#include "kernels/holo/cells.cuh"

namespace ff::holo {
namespace {

/// Blocks are [plane, frame, pair of lines]. A launch's cells are [plane, frame].
struct FanLaunch {
  int rows;
  int columns;        ///< of the padded plane
  Index plane_pitch;  ///< between one frame's waves on successive planes, in fields
  int planes;
  const TransferTables* tables;
  int spectrum;  ///< where the second copy begins, in Pairs

  [[nodiscard]] __device__ static Cells of_plane(Cells cells, unsigned plane) {
    return cells.later(plane * gridDim.y + blockIdx.y);
  }

  [[nodiscard]] __device__ Index field_start(const LineLayout& row) const {
    return (blockIdx.z * plane_pitch + blockIdx.y) * rows * row.pixels;
  }
};

/// Planes from `first_weighted` on are multiplied by their weights.
__global__ void __launch_bounds__(most_line_threads, 1)
    transform_fan_rows(const __grid_constant__ LineLayout line, FanLaunch fan, const Cx* fields,
                       const float* weights, unsigned first_weighted, Cells taken) {
  const auto phase = static_cast<int>(blockIdx.x % line.phases);
  const auto pair = static_cast<int>(blockIdx.x / line.phases);
  const Index row = Index{2} * pair * line.pixels;
  const int below = 2 * pair + 1 < fan.rows ? line.pixels : 0;
  const Cx* const upper = fields + fan.field_start(line) + row;
  const bool weighted = blockIdx.z >= first_weighted;
  if (weighted) weights += Index{blockIdx.z - first_weighted} * fan.rows * line.pixels + row;
  transform_row_pair<SmoothLength>(
      line, phase, pair, FanLaunch::of_plane(taken, blockIdx.z), [&](int x) {
        return Pair{(weighted ? __ldg(weights + x) : 1) * read_once(upper + x),
                    (weighted ? __ldg(weights + below + x) : 1) * read_once(upper + below + x)};
      });
}

__global__ void __launch_bounds__(most_line_threads, 1)
    restore_fan_rows(const __grid_constant__ LineLayout line, FanLaunch fan, Cells filtered,
                     Cx* fields) {
  restore_row_pair<SmoothLength>(line, static_cast<int>(blockIdx.x),
                                 FanLaunch::of_plane(filtered, blockIdx.z), fan.rows,
                                 fields + fan.field_start(line));
}

/// T for the block's two columns.
class ColumnTransfer {
 public:
  __device__ ColumnTransfer(const FanLaunch& fan, int plane)
      : tables_(fan.tables[plane]),
        left_(tables_.across[2 * blockIdx.x]),
        right_(tables_.across[min(2 * blockIdx.x + 1, fan.columns - 1)]) {}

  [[nodiscard]] __device__ Pair at(int entry) const {
    const float4 parts = __ldg(reinterpret_cast<const float4*>(tables_.down + entry));
    const AxisTerm row{parts.x, parts.y, parts.z, parts.w};
    return {tables_.at(row, left_), tables_.at(row, right_)};
  }

 private:
  TransferTables tables_;
  AxisTerm left_;
  AxisTerm right_;
};

__device__ __forceinline__ void begin_columns(const LineLayout& line, int phase, Cells cells) {
  begin_transform<SmoothLength>(
      line, phase, [&](unsigned y) { return Cells::crosswise(cells.at(y / 2, blockIdx.x), y); });
}

__device__ __forceinline__ void end_columns(const LineLayout& line, int phase, Cells cells) {
  end_inverse<SmoothLength>(line, phase, [&](unsigned y, Pair value, bool add) {
    put_pair(cells.at(y / 2, blockIdx.x) + y % 2, value, add);
  });
}

__global__ void __launch_bounds__(most_line_threads, 1)
    spread_columns(const __grid_constant__ LineLayout line, FanLaunch fan, Cells taken,
                   Cells filtered) {
  const int step = line.last().count;
  for (int phase = 0; phase < line.phases; ++phase) {
    Pair* const spectrum = shared_memory<Pair>() + fan.spectrum - phase * line.length;
    begin_columns(line, phase, FanLaunch::of_plane(taken, 0));
    for_each_last_butterfly<SmoothLength>(
        line, phase, [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
          values.load(places, 1);
          values.forward();
          values.store(spectrum + entry, step);
        });
    for (int plane = 0; plane < fan.planes; ++plane) {
      const ColumnTransfer transfer(fan, plane);
      if (plane > 0) __syncthreads();
      for_each_last_butterfly<SmoothLength>(
          line, phase, [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
#pragma unroll
            for (int k = 0; k < Radix; ++k) {
              const Pair factor = transfer.at(entry + k * step);
              const Pair value = spectrum[entry + k * step];
              values.set(k, {value.a * factor.a, value.b * factor.b});
            }
            values.inverse();
            values.store(places, 1);
          });
      end_columns(line, phase, FanLaunch::of_plane(filtered, plane));
    }
  }
}

__global__ void __launch_bounds__(most_line_threads, 1)
    gather_columns(const __grid_constant__ LineLayout line, FanLaunch fan, Cells taken,
                   Cells filtered) {
  const int step = line.last().count;
  for (int phase = 0; phase < line.phases; ++phase) {
    Pair* const spectrum = shared_memory<Pair>() + fan.spectrum - phase * line.length;
    for (int plane = 0; plane < fan.planes; ++plane) {
      if (plane > 0) __syncthreads();
      begin_columns(line, phase, FanLaunch::of_plane(taken, plane));
      if (plane + 1 < fan.planes)
        FanLaunch::of_plane(taken, plane + 1).prefetch_columns(blockIdx.x, (line.pixels + 1) / 2);
      const ColumnTransfer transfer(fan, plane);
      for_each_last_butterfly<SmoothLength>(
          line, phase, [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
            values.load(places, 1);
            values.forward();
#pragma unroll
            for (int k = 0; k < Radix; ++k) {
              const Pair factor = transfer.at(entry + k * step);
              const Pair sum = plane > 0 ? spectrum[entry + k * step] : Pair{};
              spectrum[entry + k * step] = {sum.a + values.a[k] * conj(factor.a),
                                            sum.b + values.b[k] * conj(factor.b)};
            }
          });
    }
    for_each_last_butterfly<SmoothLength>(
        line, phase, [&]<int Radix>(Butterfly<Radix>& values, Pair* places, int entry) {
          values.load(spectrum + entry, step);
          values.inverse();
          values.store(places, 1);
        });
    end_columns(line, phase, FanLaunch::of_plane(filtered, 0));
  }
}

class CudaFan final : public Fan {
 public:
  explicit CudaFan(const Size& size)
      : Fan(size),
        down_(size.field[0], size.padded[0], 2),
        across_(size.field[1], size.padded[1]),
        together_(frames_together(size)),
        cells_(Cells::allocate((size.planes + 1) * together_, size.field[0], size.padded[1])) {
    std::vector<int> bins = down_.bins();
    for (const int bin : across_.bins()) bins.push_back(bin);
    bins_ = upload(bins, Device::cuda);
  }

  void forward(const FanTables& tables, const View<const Complex>& fields,
               const View<Complex>& waves) override {
    const FanLaunch fan = launch_of(tables, fields.extent(0));
    for (const Range frames : split_range({0, fields.extent(0)}, together_)) {
      launch(transform_fan_rows, blocks(across_, row_pairs() * across_.layout().phases, frames, 1),
             across_.layout(), fan, cx(fields) + start(frames), nullptr, 1, of_fields());
      launch(spread_columns, blocks(down_, column_pairs(), frames, 1), down_.layout(), fan,
             of_fields(), of_waves());
      launch(restore_fan_rows, blocks(across_, row_pairs(), frames, fan.planes), across_.layout(),
             fan, of_waves(), cx(waves) + start(frames));
    }
  }

  void adjoint(const FanTables& tables, const View<const Complex>& waves,
               const View<const float>& weights, const View<Complex>& fields) override {
    const FanLaunch fan = launch_of(tables, fields.extent(0));
    const auto unweighted =
        static_cast<unsigned>(fan.planes - weights.size() / element_count(size_.field));
    for (const Range frames : split_range({0, fields.extent(0)}, together_)) {
      launch(transform_fan_rows,
             blocks(across_, row_pairs() * across_.layout().phases, frames, fan.planes),
             across_.layout(), fan, cx(waves) + start(frames), weights.data(), unweighted,
             of_waves());
      launch(gather_columns, blocks(down_, column_pairs(), frames, 1), down_.layout(), fan,
             of_waves(), of_fields());
      launch(restore_fan_rows, blocks(across_, row_pairs(), frames, 1), across_.layout(), fan,
             of_fields(), cx(fields) + start(frames));
    }
  }

 private:
  [[nodiscard]] FanLaunch launch_of(const FanTables& tables, Index frames) const {
    return {static_cast<int>(size_.field[0]),
            static_cast<int>(size_.padded[1]),
            frames,
            static_cast<int>(size_.planes),
            tables.planes.data(),
            down_.launch_size(1).shared_bytes / 2 / int{sizeof(Pair)}};
  }

  [[nodiscard]] static Launch blocks(const LinePlan& lines, Index count, Range frames, int planes) {
    Launch size = lines.launch_size(count);
    size.blocks.y = frames.size();
    size.blocks.z = planes;
    return size;
  }

  [[nodiscard]] Index start(Range frames) const {
    return frames.begin * element_count(size_.field);
  }
  [[nodiscard]] Index row_pairs() const { return ceil_div(size_.field[0], 2); }
  [[nodiscard]] Index column_pairs() const { return ceil_div(size_.padded[1], 2); }
  [[nodiscard]] Cells of_fields() const { return Cells::first_of(cells_); }
  [[nodiscard]] Cells of_waves() const { return of_fields().later(together_); }

  LinePlan down_;
  LinePlan across_;
  Index together_;
  Array<Pair> cells_;
};

}  // namespace

std::unique_ptr<Fan> plan_fan(Cuda, const Fan::Size& size) {
  return std::make_unique<CudaFan>(size);
}

}  // namespace ff::holo
