// A block transforms a tile of lines in shared memory. The forward FFT leaves the frequencies in
// digit-reversed order, and the inverse starts from that.
#include "kernels/emc/fused_steps.hpp"

#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/gpu/loads.cuh"
#include "kernels/fft/butterflies.cuh"
#include "kernels/fft/stage_tables.hpp"

namespace ff::emc {
namespace {

constexpr int tile_threads = 128;
constexpr int loads_at_once = 8;

using StepRadices = std::integer_sequence<int, 2, 3, 4, 5, 6, 8, 9, 10, 12, 16>;

struct Tile {
  int length;
  int line_bits;  ///< a tile has 2^line_bits lines
  int stage_count;
  FftStage stages[StageTables::most_stages];
  const Cx* twiddles;
  const int* places;  ///< of each frequency

  [[nodiscard]] __device__ int lines() const { return 1 << line_bits; }
  [[nodiscard]] __device__ int own_line() const {
    return static_cast<int>(threadIdx.x) & (lines() - 1);
  }
  [[nodiscard]] __device__ int own_first() const {
    return static_cast<int>(threadIdx.x) >> line_bits;
  }
  [[nodiscard]] __device__ int own_step() const { return tile_threads >> line_bits; }

  /// Each place turns the lines further, so that neither neighbouring lines, places nor frequencies
  /// share a bank.
  [[nodiscard]] __device__ Cx& at(int line, int place) const {
    return shared_memory<Cx>()[(place << line_bits) +
                               ((line + place + (place >> 3)) & (lines() - 1))];
  }

  [[nodiscard]] __device__ Cx& at_frequency(int line, int frequency) const {
    return at(line, __ldg(places + frequency));
  }
};

template <int Radix, bool Inverse>
__device__ void run_tile_stage(const Tile& tile, const FftStage& stage) {
  const int line = tile.own_line();
  const bool twiddled = stage.spacing > 1;
  for (int number = tile.own_first(); number < tile.length / Radix; number += tile.own_step()) {
    const int run = twiddled ? static_cast<int>(__umulhi(number, stage.inverse)) : number;
    const int within = number - run * stage.spacing;
    const int first = run * stage.spacing * Radix + within;
    Cx v[Radix];
#pragma unroll
    for (int r = 0; r < Radix; ++r) v[r] = tile.at(line, first + r * stage.spacing);
    if constexpr (!Inverse) butterfly(v);
    if (twiddled) {
#pragma unroll
      for (int r = 1; r < Radix; ++r) {
        const Cx twiddle = read_only(tile.twiddles + stage.first_twiddle + within * Radix + r);
        v[r] = v[r] * (Inverse ? conj(twiddle) : twiddle);
      }
    }
    if constexpr (Inverse) inverse_butterfly(v);
#pragma unroll
    for (int r = 0; r < Radix; ++r) tile.at(line, first + r * stage.spacing) = v[r];
  }
}

/// With a barrier before and after.
template <bool Inverse, int... Radix>
__device__ void transform_in_tile(const Tile& tile, std::integer_sequence<int, Radix...>) {
  __syncthreads();
  for (int done = 0; done < tile.stage_count; ++done) {
    const FftStage stage = tile.stages[Inverse ? tile.stage_count - 1 - done : done];
    static_cast<void>(
        ((stage.radix == Radix && (run_tile_stage<Radix, Inverse>(tile, stage), true)) || ...));
    __syncthreads();
  }
}

/// Calls use(i, load(i)) for i = first, first + step, ... before `end`, with several loads in
/// flight.
template <class Load, class Use>
__device__ void each_loaded(int first, int step, int end, Load load, Use use) {
  for (; first < end; first += loads_at_once * step) {
    decltype(load(0)) values[loads_at_once];
#pragma unroll
    for (int k = 0; k < loads_at_once; ++k) values[k] = load(min(first + k * step, end - 1));
#pragma unroll
    for (int k = 0; k < loads_at_once; ++k) {
      if (first + k * step < end) use(first + k * step, values[k]);
    }
  }
}

enum class Across : std::uint8_t { forward, inverse, imposing };

/// Along an axis but the last, whose values lie `stride` apart. `imposing` transforms, imposes the
/// moduli and transforms back.
template <Across Way>
__global__ void __launch_bounds__(tile_threads, 6)
    transform_across(const __grid_constant__ Tile tile, unsigned lines, unsigned stride,
                     const float* moduli, float gain, Cx* spectra) {
  const int own = tile.own_line();
  const unsigned line = (blockIdx.x << tile.line_bits) + own;
  const int end = line < lines ? tile.length : 0;
  Cx* const values = spectra + Index{line / stride} * stride * tile.length + line % stride;
  each_loaded(
      tile.own_first(), tile.own_step(), end, [&](int i) { return values[i * stride]; },
      [&](int i, Cx value) {
        (Way == Across::inverse ? tile.at_frequency(own, i) : tile.at(own, i)) = value;
      });
  if constexpr (Way != Across::inverse) transform_in_tile<false>(tile, StepRadices());
  if constexpr (Way == Across::imposing) {
    each_loaded(
        tile.own_first(), tile.own_step(), end,
        [&](int i) { return __ldg(moduli + i * stride + line % stride); },
        [&](int i, float modulus) {
          Cx& value = tile.at_frequency(own, i);
          value = with_modulus(value, modulus, gain);
        });
  }
  if constexpr (Way != Across::forward) transform_in_tile<true>(tile, StepRadices());
#pragma unroll 4
  for (int i = tile.own_first(); i < end; i += tile.own_step())
    values[i * stride] = Way == Across::forward ? tile.at_frequency(own, i) : tile.at(own, i);
}

/// A tile's lines along the last axis. Each is two real rows, a + i b.
struct RowPairs {
  const Tile& tile;
  Index first;  ///< pair
  int count;

  /// Calls work(line, index) for the i-th of `length` values in each pair.
  template <class Work>
  __device__ auto by_line(int length, Work work) const {
    return [=, inverse = ~0U / length + 1](int i, auto... more) {
      const auto line = static_cast<int>(__umulhi(i, inverse));
      return work(line, i - line * length, more...);
    };
  }

  __device__ void load_spectra(const Cx* spectra) const {
    const int half = tile.length / 2 + 1;
    spectra += 2 * first * half;
    each_loaded(static_cast<int>(threadIdx.x), tile_threads, count * half,
                by_line(half,
                        [&](int line, int k) {
                          const Cx a = spectra[2 * line * half + k];
                          const Cx b = spectra[(2 * line + 1) * half + k];
                          return float4{a.re, a.im, b.re, b.im};
                        }),
                by_line(half, [&](int line, int k, float4 v) {
                  const bool real = k == 0 || k == half - 1;
                  tile.at_frequency(line, k) = real ? Cx{v.x, v.z} : Cx{v.x - v.w, v.y + v.z};
                  if (!real) tile.at_frequency(line, tile.length - k) = {v.x + v.w, v.z - v.y};
                }));
  }

  __device__ void store_spectra(Cx* spectra) const {
    const int half = tile.length / 2 + 1;
    spectra += 2 * first * half;
    const auto store = by_line(half, [&](int line, int k) {
      const Cx own = tile.at_frequency(line, k);
      const Cx mate = conj(tile.at_frequency(line, k == 0 ? 0 : tile.length - k));
      spectra[2 * line * half + k] = 0.5F * (own + mate);
      spectra[(2 * line + 1) * half + k] = 0.5F * times_minus_i(own - mate);
    });
#pragma unroll 2
    for (auto i = static_cast<int>(threadIdx.x); i < count * half; i += tile_threads) store(i);
  }

  /// Puts the iterates into the tile: with `Feeds`, the next ones, from the y that it holds.
  template <bool Feeds>
  __device__ void take_iterates(const StepArrays& arrays, Feedback feedback, bool keeps_y) const {
    struct Voxels {
      float2 a;
      float2 b;
      uchar2 a_inside;
      uchar2 b_inside;
    };
    const int half = tile.length / 2;  // a task takes two voxels of both rows
    auto* const xs = reinterpret_cast<float2*>(arrays.iterates) + 2 * first * half;
    auto* const ys = reinterpret_cast<float2*>(arrays.projected) + 2 * first * half;
    const auto* const inside = reinterpret_cast<const uchar2*>(arrays.supports) + 2 * first * half;
    each_loaded(static_cast<int>(threadIdx.x), tile_threads, count * half,
                by_line(half,
                        [&](int line, int j) {
                          const int i = 2 * line * half + j;
                          return Voxels{xs[i], xs[i + half], Feeds ? inside[i] : uchar2{},
                                        Feeds ? inside[i + half] : uchar2{}};
                        }),
                by_line(half, [&](int line, int j, Voxels x) {
                  const int i = 2 * line * half + j;
                  Cx& even = tile.at(line, 2 * j);
                  Cx& odd = tile.at(line, 2 * j + 1);
                  if constexpr (Feeds) {
                    const float2 a{even.re, odd.re};
                    const float2 b{even.im, odd.im};
                    xs[i] = x.a = {feedback.next(x.a.x, a.x, x.a_inside.x != 0),
                                   feedback.next(x.a.y, a.y, x.a_inside.y != 0)};
                    xs[i + half] = x.b = {feedback.next(x.b.x, b.x, x.b_inside.x != 0),
                                          feedback.next(x.b.y, b.y, x.b_inside.y != 0)};
                    if (keeps_y) ys[i] = a, ys[i + half] = b;
                  }
                  even = {x.a.x, x.b.x};
                  odd = {x.a.y, x.b.y};
                }));
  }
};

/// With `Feeds` it ends a step, from the spectra. Unless that is the `last`, it begins one.
template <bool Feeds>
__global__ void __launch_bounds__(tile_threads, 6)
    transform_rows(const __grid_constant__ Tile tile, Index pairs,
                   const __grid_constant__ StepArrays arrays, Feedback feedback, bool last) {
  const Index first = Index{blockIdx.x} << tile.line_bits;
  const RowPairs rows{tile, first, static_cast<int>(min(pairs - first, Index{tile.lines()}))};
  if constexpr (Feeds) {
    rows.load_spectra(arrays.spectra);
    transform_in_tile<true>(tile, StepRadices());
  }
  rows.take_iterates<Feeds>(arrays, feedback, last);
  if (last) return;
  transform_in_tile<false>(tile, StepRadices());
  rows.store_spectra(arrays.spectra);
}

class CudaFusedSteps final : public FusedSteps {
 public:
  CudaFusedSteps(DensityGrid grid, Index starts) : grid_(grid), starts_(starts) {
    tile_.length = grid.side;
    tile_.line_bits = grid.side <= 256 ? 4 : (grid.side <= 512 ? 3 : 2);
    std::vector<int> radices = factorize(StepRadices(), grid.side);
    std::ranges::sort(radices, std::greater());
    const StageTables tables(grid.side, radices);
    tile_.stage_count =
        static_cast<int>(std::ranges::copy(tables.stages, tile_.stages).out - tile_.stages);
    twiddles_ = upload(tables.twiddles, Device::cuda);
    places_ = upload(tables.places, Device::cuda);
    tile_.twiddles = twiddles_.data();
    tile_.places = places_.data();
  }

  void run(const StepArrays& arrays, Feedback feedback, Index steps) const override {
    const Index pairs = starts_ * grid_.rows() / 2;
    const auto lines = static_cast<unsigned>(starts_ * grid_.frequencies() / grid_.side);
    const auto across = [&](auto kernel, int stride) {
      launch(kernel, size_for(lines), tile_, lines, stride, arrays.moduli,
             1 / static_cast<float>(grid_.voxels()), arrays.spectra);
    };
    launch(transform_rows<false>, size_for(pairs), tile_, pairs, arrays, feedback, false);
    for (Index step = 1; step <= steps; ++step) {
      if (!grid_.flat) across(transform_across<Across::forward>, grid_.half());
      across(transform_across<Across::imposing>, grid_.frequencies() / grid_.side);
      if (!grid_.flat) across(transform_across<Across::inverse>, grid_.half());
      launch(transform_rows<true>, size_for(pairs), tile_, pairs, arrays, feedback, step == steps);
    }
  }

 private:
  [[nodiscard]] Launch size_for(Index lines) const {
    return {static_cast<unsigned>(ceil_div(lines, Index{1} << tile_.line_bits)), tile_threads,
            (grid_.side << tile_.line_bits) * static_cast<int>(sizeof(Cx))};
  }

  DensityGrid grid_;
  Index starts_;
  Tile tile_{};
  Array<Cx> twiddles_;
  Array<int> places_;
};

}  // namespace

std::unique_ptr<FusedSteps> plan_fused_steps(Cuda, DensityGrid grid, Index starts) {
  return std::make_unique<CudaFusedSteps>(grid, starts);
}

}  // namespace ff::emc
