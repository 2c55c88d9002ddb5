// The projector and back-projector for upright detectors. upright.hpp defines runs, tiles and
// windows.
#include "kernels/tomo/ray/upright_kernels.cuh"

#include "kernels/core/gpu/async_copy.cuh"
#include "kernels/tomo/ray/block_staging.cuh"
#include "kernels/tomo/ray/run_sampling.cuh"
#include "kernels/tomo/ray/upright_tiles.cuh"

namespace ff::tomo::upright {
namespace {

/// Copies a block, scaled by its peak, into a SlopeStack, with threads as in block_staging.cuh.
__global__ void __launch_bounds__(staging_threads)
    stage_slopes(BlockOf<const float> source, Block room, const float* peak, SlopeStack stack) {
  const float scale = 1 / staged_unit(peak);
  const StagedRun run;
  float values[staged_layers];
  float next[staged_layers];
  run.load(source, run.b - 1, values);
  run.load(source, run.b, next);
  run.store(room, [&](int k, int layer) {
    stack.data[stack.index_of(run.a, run.b - 1, layer)] =
        bits_of(__floats2half2_rn(scale * values[k], scale * next[k] - scale * values[k]));
  });
}

/// The same for the transpose, with the rays' lengths times `per_length`.
__global__ void __launch_bounds__(staging_threads)
    stage_weighted_pairs(BlockOf<const float> source, Block room, GatherPass pass, float per_length,
                         SlopeStack stack) {
  const float scale = 1 / staged_unit(pass.peak);
  const StagedRun run;
  float lines[2][staged_layers];
  run.load(source, run.b - 1, lines[0]);
  run.load(source, run.b, lines[1]);
  run.store(room, [&](int k, int layer) {
    const auto weighted = [&](int line) {
      const float value = scale * lines[line][k];
      return value == 0
                 ? 0
                 : value * per_length * Passing::pixel_weight(pass, run.a, run.b - 1 + line, layer);
    };
    stack.data[stack.index_of(run.a, run.b - 1, layer)] =
        bits_of(__floats2half2_rn(weighted(0), weighted(1)));
  });
}

/// What a tile does in one layer.
struct alignas(16) Step {
  enum class Kind : std::uint8_t {
    inside,    ///< the window lies within the stack
    border,    ///< some or all of it lies outside
    too_large  ///< for shared memory
  };

  Window window;
  Kind kind;
  const unsigned* corner;  ///< of the window, as if the stack had no border
};

__device__ Step step_of(const SlopeStack& stack, int layer, const Window& window, int slot_values) {
  const bool inside = stack.holds(window.a, window.b) &&
                      stack.holds(window.a + window.width - 1, window.b + window.height - 1);
  const Step::Kind kind = inside ? Step::Kind::inside : Step::Kind::border;
  return {window, window.fits(slot_values) ? kind : Step::Kind::too_large,
          stack.data + stack.index_of(window.a, window.b, layer)};
}

/// The block starts the asynchronous copy of a window into a slot of shared memory, with 16 threads
/// along each line. Texels outside the stack become 0.
__device__ void request_window(const SlopeStack& stack, Step step, unsigned* slot) {
  if (step.kind == Step::Kind::too_large) return;
  constexpr int line_threads = 16;
  constexpr int lines = tile_runs / line_threads;
  const Window& window = step.window;
#pragma unroll 1
  for (int a = static_cast<int>(threadIdx.x) % line_threads * 4; a < window.width;
       a += 4 * line_threads) {
#pragma unroll 2
    for (int b = static_cast<int>(threadIdx.x) / line_threads; b < window.height; b += lines) {
      start_copy(reinterpret_cast<const uint4*>(step.corner + (b * stack.size[0] + a)),
                 stack.holds(window.a + a, window.b + b),
                 reinterpret_cast<uint4*>(slot + b * window.pitch + a));
    }
  }
}

/// Adds half of a run, from sample `first` on.
__device__ __forceinline__ void add_half(const SlopeStack& stack, const Step& step,
                                         const WindowRun<RunSampler>& run, int first, int samples,
                                         RunSums& sums) {
  const int end = first + run_length / 2;
  if (step.kind == Step::Kind::inside && end <= samples) {
#pragma unroll
    for (int k = first; k < end; k += run_segment) sums.add_segment(k, run);
  } else if (step.kind != Step::Kind::too_large) {
#pragma unroll
    for (int k = first; k < end; k += run_segment) {
      if (k < samples && run.meets(stack, step.window, k)) sums.add_segment(k, run);
    }
  }
}

template <class Sampler>
__device__ __noinline__ unsigned parts_from_stack(SlopeStack stack, int layer, int a, int b,
                                                  const Run run, int k) {
  const Sampler sampler(run);
  const float place = run.b + half_step + static_cast<float>(k) * run.per_b;
  a += sampler.column();
  const float line = floorf(place);
  b += static_cast<int>(line);
  const auto fetch = [&](int beside, int below) {
    return stack.holds(a + beside, b + below)
               ? stack.data[stack.index_of(a + beside, b + below, layer)]
               : 0;
  };
  return sampler.parts(fetch, __float2uint_rz((place - line) * 0x1p26F));
}

/// Samples a run straight from global memory, for the rare window that is too large for a slot.
template <class Sampler>
__device__ void add_from_stack(const SlopeStack& stack, int layer, const Window& window,
                               const Run& run, RunSums& sums) {
#pragma unroll
  for (int first = 0; first < run_length; first += run_segment) {
    sums.add_segment(first, [&](int k) {
      return parts_from_stack<Sampler>(stack, layer, window.a, window.b, run, k);
    });
  }
}

/// Adds the layers from first + numbers.x to first + numbers.y, inclusive. `steps` is indexed from
/// layer `first`.
template <class Tile>
__device__ __forceinline__ void add_layers(const Tile& tile, const SlopeStack& stack, int first,
                                           int2 numbers, const Step* steps, int slot_values,
                                           RunSums& sums) {
  const int samples = __all_sync(~0U, tile.spare()) != 0 ? 0 : tile.samples();
  // Issuing the copies mostly stalls. So half of each scheduler's warps issue theirs halfway
  // through the layer, and the two halves compute during each other's stalls.
  const bool requests_first = threadIdx.x / (4 * warp_size) % 2 == 0;
  request_window(stack, steps[numbers.x], shared_memory<unsigned>());
  for (int number = numbers.x, slot = 0; number <= numbers.y; ++number, slot ^= slot_values) {
    const Step step = steps[number];
    const Run run = tile.run(first + number, step.window);
    const WindowRun staged(RunSampler(run), run, step.window, shared_memory<unsigned>() + slot);
    const auto request_next = [&] {
      if (number < numbers.y)
        request_window(stack, steps[number + 1], shared_memory<unsigned>() + (slot ^ slot_values));
    };
    finish_copies();
    if (step.kind == Step::Kind::too_large)
      add_from_stack<RunSampler>(stack, first + number, step.window, run, sums);
    if (requests_first) request_next();
    add_half(stack, step, staged, 0, samples, sums);
    if (!requests_first) request_next();
    add_half(stack, step, staged, run_length / 2, samples, sums);
  }
}

/// Calls visit(a TentSampler's type) for each part of a tent.
template <class Visit>
__device__ __forceinline__ void for_each_part(int reach, Visit visit) {
  if (reach == 0) return visit(std::type_identity<TentSampler<0>>());
  visit(std::type_identity<TentSampler<1>>());
  if (reach > 1) visit(std::type_identity<TentSampler<3>>());
}

template <class Sampler>
__device__ __forceinline__ void add_run(const WindowRun<Sampler>& run, int samples, RunSums& sums) {
  if (samples == run_length) {
#pragma unroll
    for (int k = 0; k < run_length; k += run_segment) sums.add_segment(k, run);
    return;
  }
#pragma unroll
  for (int k = 0; k < run_length - run_segment; k += run_segment) {
    if (k < samples) sums.add_segment(k, run);
  }
}

/// As the add_layers above, for the transpose. Half of the warps issue their copies after their
/// first run.
__device__ __forceinline__ void add_layers(const TransposedTile& tile, const SlopeStack& stack,
                                           int first, int2 numbers, const Step* steps,
                                           int slot_values, RunSums& sums) {
  const int samples = __all_sync(~0U, tile.spare()) != 0 ? 0 : tile.samples();
  const bool requests_first = threadIdx.x / (4 * warp_size) % 2 == 0;
  request_window(stack, steps[numbers.x], shared_memory<unsigned>());
  for (int number = numbers.x, slot = 0; number <= numbers.y; ++number, slot ^= slot_values) {
    const Step& step = steps[number];
    bool requested = number == numbers.y;
    const auto request_next = [&] {
      if (!requested)
        request_window(stack, steps[number + 1], shared_memory<unsigned>() + (slot ^ slot_values));
      requested = true;
    };
    finish_copies();
    if (requests_first) request_next();
    if (step.kind == Step::Kind::too_large) {
      tile.for_each_run(first + number, step.window, [&](const Run& run, int reach) {
        for_each_part(reach, [&]<class Sampler>(std::type_identity<Sampler>) {
          add_from_stack<Sampler>(stack, first + number, step.window, run, sums);
        });
      });
    } else if (samples > 0) {
      tile.for_each_run(first + number, step.window, [&](const Run& run, int reach) {
        for_each_part(reach, [&]<class Sampler>(std::type_identity<Sampler>) {
          add_run(WindowRun(Sampler(run), run, step.window, shared_memory<unsigned>() + slot),
                  samples, sums);
        });
        request_next();
      });
    }
    request_next();
  }
}

/// A block takes a tile of 512 runs through all layers, and a thread keeps the 64 sums of one run
/// in registers. With a RayTile this projects, and the layers are planes of voxels. With a
/// VoxelTile or a TransposedTile it back-projects, and the layers are views.
///
/// For each batch of 128 layers, one thread per layer first works out its window. The block then
/// goes through the layers whose windows touch the data. Shared memory has two slots of
/// `slot_values` texels, so that the next window is copied while the current one is sampled.
template <class Tile>
__global__ void __launch_bounds__(tile_runs, 1)
    sum_runs(const __grid_constant__ typename Tile::Pass pass, SlopeStack stack, int slot_values) {
  __shared__ typename Tile::Table table;
  __shared__ Step steps[window_batch];
  __shared__ int2 met;  // the first and the last step whose window meets the stack
  const Tile tile(pass, table);
  const auto thread = static_cast<int>(threadIdx.x);
  RunSums sums;
  for (int first = 0; first < stack.size[2]; first += window_batch) {
    if (thread == 0) met = {window_batch, -1};
    __syncthreads();
    if (thread < min(window_batch, stack.size[2] - first)) {
      const Window window = tile.prepare(first + thread);
      steps[thread] = step_of(stack, first + thread, window, slot_values);
      if (window.a < stack.size[0] && window.a + window.width > 0 && window.b < stack.size[1] &&
          window.b + window.height > -1) {
        atomicMin(&met.x, thread);
        atomicMax(&met.y, thread);
      }
    }
    __syncthreads();
    if (met.y >= 0) add_layers(tile, stack, first, met, steps, slot_values, sums);
    __syncthreads();
  }

  // Registers cannot be indexed at run time. The sums pass through shared memory, so that the loop
  // around tile.write need not be fully unrolled.
  float* const own = shared_memory<float>() + threadIdx.x;
#pragma unroll
  for (int first = 0; first < run_length; first += run_segment) {
#pragma unroll
    for (int k = 0; k < run_segment; ++k) own[k * tile_runs] = sums.values[(first + k) / 4][k % 4];
#pragma unroll 4
    for (int k = 0; k < run_segment && !tile.spare(); ++k) {
      if (own[k * tile_runs] != 0) tile.write(first + k, own[k * tile_runs]);
    }
  }
}

template <class Tile>
void launch_tiles(dim3 tiles, const typename Tile::Pass& pass, const SlopeStack& stack) {
  const auto slot_values = static_cast<int>(tile_room(Cuda{}).window_values);
  launch(sum_runs<Tile>, {tiles, tile_runs, 2 * slot_values * static_cast<int>(sizeof(unsigned))},
         pass, stack, slot_values);
}

dim3 voxel_tiles(const GatherPass& pass) {
  return dim3(ceil_div(pass.size[0], gather_width), ceil_div(pass.size[1], gather_height),
              ceil_div(pass.size[2], run_length));
}

}  // namespace

TileRoom tile_room(Cuda) {
  static_assert(sizeof(Passing) <= sizeof(VoxelDriven));
  constexpr int tables = window_batch * (sizeof(Step) + sizeof(VoxelDriven)) + 256;
  const int vectors = (gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - tables) / 2 / 16;
  return {Index{4} * vectors, gpu_attribute(cudaDevAttrMultiProcessorCount)};
}

Kernels::Kernels(Plan plan, Workspace workspace)
    : plan_(std::move(plan)), workspace_(std::move(workspace)) {
  if (!plan_.cast_groups) return;
  for (std::size_t main = 0; main < 3; ++main)
    groups_[main] = upload(plan_.cast_groups->numbers[main], Device::cuda);
}

Block Kernels::make_room(Staged array, const Block& block, const Block& room) {
  const auto stack_of = [](const Block& of) {
    return SlopeStack{nullptr, {(of.size[0] + 3) / 4 * 4, of.size[1], of.size[2]}};
  };
  const Index needed = stack_of(room).index_of(0, -1, room.size[2]);
  const auto use = array == Staged::volume ? Workspace::Use::volume : Workspace::Use::projections;
  stack_ = stack_of(block);
  stack_.data = workspace_.room<unsigned>(needed, Device::cuda, use).data();
  return {{}, {stack_.size[0], stack_.size[1] + 1, stack_.size[2]}};
}

void Kernels::stage(Staged array, const BlockOf<const float>& source, const Block& room,
                    const float* peak) {
  const Block texels = make_room(array, source.block, room);
  launch(stage_slopes, staging_launch(texels), source, texels, peak, stack_);
}

void Kernels::stage_weighted(const BlockOf<const float>& source, const Block& room,
                             const GatherPass& pass) {
  const Block texels = make_room(Staged::projections, source.block, room);
  launch(stage_weighted_pairs, staging_launch(texels), source, texels, pass,
         1 / plan_.step_length.value_or(1), stack_);
}

void Kernels::integrate(CastPass pass, float* projections) const {
  const Array<int>& groups = groups_[pass.main];
  pass.numbers = groups.data();
  const int views = plan_.cast_groups ? plan_.cast_groups->views : 1;
  launch_tiles<RayTile>(dim3(groups.size() / views * ceil_div(pass.columns, tile_runs / views),
                             ceil_div(pass.rows, run_length)),
                        {pass, projections, views}, stack_);
}

void Kernels::gather(GatherPass pass) const {
  const float weight = plan_.gather_weight.value_or(1);
  pass.gain *= weight;
  launch_tiles<VoxelTile>(voxel_tiles(pass), {pass, 1 / weight}, stack_);
}

void Kernels::gather_transposed(GatherPass pass) const {
  pass.gain *= plan_.step_length.value_or(1);
  launch_tiles<TransposedTile>(voxel_tiles(pass), {pass, 1}, stack_);
}

}  // namespace ff::tomo::upright
