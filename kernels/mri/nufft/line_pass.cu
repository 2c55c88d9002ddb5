// The NUFFT's own FFT along one axis. A library FFT could neither skip the zeros nor fuse the coil
// maps, the deapodization and the filter, each of which would cost another pass over the grid.
//
// The forward transform decimates in frequency, which leaves the frequencies in digit-reversed
// order in shared memory. The inverse starts from that order, so shared memory is never permuted.
#include "kernels/mri/nufft/line_pass.hpp"

#include "kernels/core/gpu/launch.cuh"
#include "kernels/core/gpu/loads.cuh"
#include "kernels/fft/butterflies.cuh"
#include "kernels/fft/stage_tables.hpp"

namespace ff::nufft {
namespace {

/// The kernels are built twice. The large radices cover the usual lengths in two stages, with one
/// exchange through shared memory, but their registers leave room for fewer threads.
struct LargeRadices {
  using All = std::integer_sequence<int, 2, 3, 4, 5, 6, 8, 9, 10, 12, 15, 16, 18, 20, 24, 32>;
  static constexpr int resident_threads = 512;  ///< on a multiprocessor
};

struct SmallRadices {
  using All = Radices;
  static constexpr int largest = 16;
  static constexpr int resident_threads = 768;
};

struct Schedule {
  Lines lines;
  int tile_lines;
  int block_lines;  ///< a block takes all coils of an image's line, in several tiles if need be
  int pitch;        ///< odd, so that neither rows nor columns of the tile have bank conflicts
  int stage_count;
  FftStage stages[StageTables::most_stages];
  const Cx* twiddles;
  const int* frequencies;  ///< the frequency at each digit-reversed position
};

/// One thread's work: every `step`-th position or butterfly of one line of the tile, from `first`
/// on.
struct Share {
  Cx* line;
  Cx* cells;  ///< the same line in the grid
  int first;
  int step;
};

/// Any stage but the last. With `in_grid`, it reads its pixels from the grid (forward) or writes
/// them to it (inverse), and not the tile. Only the first stage does so.
template <int Radix, bool Inverse>
__device__ void run_stage(const Schedule& plan, const FftStage& stage, Share own, bool in_grid) {
  const Lines& lines = plan.lines;
  const int distance = stage.spacing * plan.pitch;
  for (int number = own.first; number < lines.length / Radix; number += own.step) {
    const auto run = static_cast<int>(__umulhi(number, stage.inverse));
    const int within = number - run * stage.spacing;
    Cx* const first = own.line + (run * stage.spacing * Radix + within) * plan.pitch;
    const Cx* const twiddles = plan.twiddles + stage.first_twiddle + within * Radix;
    Cx v[Radix];
    if (!Inverse && in_grid) {
#pragma unroll
      for (int r = 0; r < Radix; ++r) {
        const int pixel = lines.pixel_at(within + r * stage.spacing);
        v[r] = pixel < lines.pixels ? own.cells[Index{pixel} * lines.stride] : Cx{};
      }
    } else {
#pragma unroll
      for (int r = 0; r < Radix; ++r) v[r] = first[r * distance];
    }
    if constexpr (!Inverse) butterfly(v);
#pragma unroll
    for (int r = 1; r < Radix; ++r) {
      const Cx twiddle = read_only(twiddles + r);
      v[r] = v[r] * (Inverse ? conj(twiddle) : twiddle);
    }
    if constexpr (Inverse) inverse_butterfly(v);
    if (Inverse && in_grid) {
#pragma unroll
      for (int r = 0; r < Radix; ++r) {
        const int pixel = lines.pixel_at(within + r * stage.spacing);
        if (pixel < lines.pixels) own.cells[Index{pixel} * lines.stride] = v[r];
      }
    } else {
#pragma unroll
      for (int r = 0; r < Radix; ++r) first[r * distance] = v[r];
    }
  }
}

/// The last stage, which has no twiddles. Forward, it writes the frequencies to the grid, and
/// inverse, it reads them from there. Filtered, it transforms, multiplies and transforms back in
/// registers.
template <int Radix, Direction Way>
__device__ void run_last_stage(const Schedule& plan, Share own, const float* filter,
                               Index filter_offset) {
  const int count = plan.lines.length / Radix;
  const Index cell_distance = Index{count} * plan.lines.stride;
  for (int number = own.first; number < count; number += own.step) {
    const int frequency = __ldg(plan.frequencies + number * Radix);
    Cx* const first = own.line + number * Radix * plan.pitch;
    Cx* const cells = own.cells + Index{frequency} * plan.lines.stride;
    Cx v[Radix];
    if (Way == Direction::inverse) {
#pragma unroll
      for (int r = 0; r < Radix; ++r) v[r] = cells[r * cell_distance];
    } else {
#pragma unroll
      for (int r = 0; r < Radix; ++r) v[r] = first[r * plan.pitch];
    }
    if constexpr (Way != Direction::inverse) butterfly(v);
    if constexpr (Way == Direction::filtered) {
#pragma unroll
      for (int r = 0; r < Radix; ++r)
        v[r] = __ldg(filter + filter_offset + frequency + r * count) * v[r];
    }
    if constexpr (Way != Direction::forward) inverse_butterfly(v);
#pragma unroll
    for (int r = 0; r < Radix; ++r) {
      (Way == Direction::forward ? cells[r * cell_distance] : first[r * plan.pitch]) = v[r];
    }
  }
}

/// Calls work(std::integral_constant<int, the stage's radix>).
template <class Work, int... Radix>
__device__ void with_radix(std::integer_sequence<int, Radix...>, const FftStage& stage, Work work) {
  static_cast<void>(
      ((stage.radix == Radix && (work(std::integral_constant<int, Radix>()), true)) || ...));
}

/// All stages but the last, with a barrier after each (forward) or before each (inverse).
template <class Build, bool Inverse>
__device__ void run_stages(const Schedule& plan, Share own, bool in_grid) {
  for (int done = 0; done + 1 < plan.stage_count; ++done) {
    const int number = Inverse ? plan.stage_count - 2 - done : done;
    const FftStage stage = plan.stages[number];
    if constexpr (Inverse) __syncthreads();
    with_radix(typename Build::All(), stage, [&](auto radix) {
      run_stage<decltype(radix)::value, Inverse>(plan, stage, own, in_grid && number == 0);
    });
    if constexpr (!Inverse) __syncthreads();
  }
}

template <bool Store, int Pixels, int Coils>
__device__ void move_run(const Schedule& plan, const ImageSide& images, PixelRun run, int column) {
  const auto coils_at = [&](int x) {
    return shared_memory<Cx>() + plan.lines.place_of(x) * plan.pitch + column;
  };
  for (; run.x < plan.lines.pixels; run.x += Pixels * run.step) {
    if constexpr (Store) {
      images.store<Pixels, Coils>(run, coils_at);
    } else {
      images.load<Pixels, Coils>(run, coils_at);
    }
  }
}

/// Copies between the images and the tile. Here neighbouring threads take neighbouring pixels, so
/// that accesses to the images and maps coalesce. With few coils a thread takes several pixels at
/// once, to keep enough loads in flight.
template <bool Store>
__device__ void move_pixels(const Schedule& plan, const ImageSide& images, unsigned first,
                            unsigned end) {
  const Lines& lines = plan.lines;
  const int most = min(lines.coil_batch, plan.tile_lines);
  const int line_threads = static_cast<int>(blockDim.x) / (plan.tile_lines / most);
  const int column = static_cast<int>(threadIdx.x) / line_threads * most;
  if (first + column >= end) return;
  const auto line = static_cast<int>((first + column) / lines.coil_batch);
  const PixelRun run{images.line_at(line), static_cast<int>(threadIdx.x) % line_threads,
                     line_threads, static_cast<int>(first % lines.coil_batch),
                     min(most, static_cast<int>(end - first))};
  if (most <= 2) return move_run<Store, 6, 2>(plan, images, run, column);
  if (most <= 5) return move_run<Store, 3, 5>(plan, images, run, column);
  move_run<Store, 1, 16>(plan, images, run, column);
}

/// Transforms one tile: the lines from `first` on, as far as they fit and lie before `end`.
template <class Build, Direction Way>
__device__ void transform_tile(const Schedule& plan, const Pass& pass, unsigned first,
                               unsigned end) {
  const Lines& lines = plan.lines;
  const unsigned line = first + threadIdx.x % plan.tile_lines;
  // Threads whose line lies beyond `end` start past its length, so they only join the barriers.
  const Share own{shared_memory<Cx>() + threadIdx.x % plan.tile_lines,
                  pass.grid + lines.offset_of(line),
                  line < end ? static_cast<int>(threadIdx.x) / plan.tile_lines : lines.length,
                  static_cast<int>(blockDim.x) / plan.tile_lines};
  const bool images = Way != Direction::filtered && pass.images.image != nullptr;

  if constexpr (Way != Direction::inverse) {
    if (images) {
      for (int i = lines.pixels + own.first; i < lines.length; i += own.step) {
        own.line[(i - lines.pixels / 2) * plan.pitch] = {};
      }
      move_pixels<false>(plan, pass.images, first, end);
      __syncthreads();
    }
    run_stages<Build, false>(plan, own, !images);
  }
  with_radix(typename Build::All(), plan.stages[plan.stage_count - 1], [&](auto radix) {
    run_last_stage<decltype(radix)::value, Way>(plan, own, pass.filter,
                                                Index{line / lines.coil_batch} * lines.length);
  });
  if constexpr (Way != Direction::forward) {
    run_stages<Build, true>(plan, own, !images);
    if (!images) return;
    __syncthreads();
    move_pixels<true>(plan, pass.images, first, end);
  }
}

/// A block transforms a tile of up to 16 neighbouring lines in shared memory, laid out as
/// [position, line]. A thread stays on one line, and takes one butterfly at a time into registers.
/// Neighbouring threads take neighbouring lines, which are adjacent in the grid, so accesses
/// coalesce along any axis. The outermost stages move values straight between registers and the
/// grid.
template <class Build, Direction Way>
__global__ void __launch_bounds__(Build::resident_threads, 1)
    transform_lines(const __grid_constant__ Schedule plan, const __grid_constant__ Pass pass) {
  const unsigned begin = blockIdx.x * plan.block_lines;
  const unsigned end = min(begin + plan.block_lines, plan.lines.count);
  if (Way == Direction::filtered && pass.may_skip(plan.lines, begin, end)) return;
  for (unsigned first = begin; first < end; first += plan.tile_lines) {
    if (first > begin) __syncthreads();
    transform_tile<Build, Way>(plan, pass, first, end);
  }
}

/// A schedule with its stages in one order, and the tables that it points to.
struct Stages {
  Stages(const Schedule& tiles, const std::vector<int>& radices) : plan(tiles) {
    const StageTables tables(plan.lines.length, radices);
    plan.stage_count =
        static_cast<int>(std::ranges::copy(tables.stages, plan.stages).out - plan.stages);
    std::vector<int> at_places(plan.lines.length);
    for (int f = 0; f < plan.lines.length; ++f) at_places[tables.places[f]] = f;
    twiddles = upload(tables.twiddles, Device::cuda);
    frequencies = upload(at_places, Device::cuda);
    plan.twiddles = twiddles.data();
    plan.frequencies = frequencies.data();
  }

  Schedule plan;
  Array<Cx> twiddles;
  Array<int> frequencies;
};

int tile_bytes(const Schedule& plan) {
  return plan.lines.length * plan.pitch * static_cast<int>(sizeof(Cx));
}

/// How many blocks share a multiprocessor. Several should, so that some compute while others wait.
int resident_blocks(const Schedule& plan, int most) {
  return std::clamp(
      gpu_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / (tile_bytes(plan) + 1024), 1,
      most);
}

/// Chooses the lines in a tile. A small grid should still make enough blocks. Four lines fill a
/// 32-byte sector of memory, and fewer than 16 meet in the banks of shared memory.
Schedule tiles_for(const Lines& lines) {
  Schedule plan{};
  plan.lines = lines;
  const Index enough_blocks = Index{2} * gpu_attribute(cudaDevAttrMultiProcessorCount);
  const int together = static_cast<int>(lines.stride) == lines.coil_batch ? lines.coil_batch : 1;
  for (int most = 16; most > 0; most /= 2) {
    plan.tile_lines = most < together ? most : most / together * together;
    plan.block_lines = std::max(plan.tile_lines, together);
    plan.pitch = plan.tile_lines | 1;
    const bool few =
        lines.count / plan.tile_lines < enough_blocks && most / 2 >= std::max(together, 4);
    if (!few && resident_blocks(plan, 2) > 1) break;
  }
  return plan;
}

/// The stage that reads the grid, or else the filter, has the largest radix. That keeps the most
/// loads in flight.
template <class Build>
class CudaLineFft final : public LineFft {
 public:
  CudaLineFft(const Schedule& tiles, const std::vector<int>& rising)
      : falling_(tiles, {rising.rbegin(), rising.rend()}), rising_(tiles, rising) {
    const int blocks = resident_blocks(tiles, Build::resident_threads / 128);
    const int threads = Build::resident_threads / blocks / warp_size * warp_size;
    size_ = {static_cast<unsigned>(ceil_div(tiles.lines.count, tiles.block_lines)),
             threads / tiles.tile_lines * tiles.tile_lines, tile_bytes(tiles)};
  }

  void run(const Pass& pass) const override {
    if (pass.direction == Direction::forward) {
      launch(transform_lines<Build, Direction::forward>, size_, falling_.plan, pass);
    } else if (pass.direction == Direction::inverse) {
      launch(transform_lines<Build, Direction::inverse>, size_, rising_.plan, pass);
    } else {
      launch(transform_lines<Build, Direction::filtered>, size_, rising_.plan, pass);
    }
  }

 private:
  Stages falling_;
  Stages rising_;
  Launch size_{};
};

}  // namespace

std::unique_ptr<LineFft> plan_line_fft(Cuda, const Lines& lines) {
  if (!suits_tiles(lines.length)) return plan_buffered_line_fft(Cuda{}, lines);
  std::vector<int> radices = factorize(LargeRadices::All(), lines.length);
  if (radices.size() == 1) radices = {lines.length / 2, 2};
  std::ranges::sort(radices);
  if (radices.back() > SmallRadices::largest)
    return std::make_unique<CudaLineFft<LargeRadices>>(tiles_for(lines), radices);
  return std::make_unique<CudaLineFft<SmallRadices>>(tiles_for(lines), radices);
}

}  // namespace ff::nufft
