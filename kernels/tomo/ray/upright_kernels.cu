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
                                         const WindowRun& run, int first, int samples,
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

__device__ __noinline__ unsigned parts_from_stack(SlopeStack stack, int layer, int a, int b,
                                                  const RunSampler& sampler, float place) {
  const float line = floorf(place);
  b += static_cast<int>(line);
  const auto texel = [&](int at) {
    return stack.holds(at, b) ? stack.data[stack.index_of(at, b, layer)] : 0;
  };
  return sampler.parts(texel(a), texel(a + 1), __float2uint_rz((place - line) * 0x1p26F));
}

/// Samples a run straight from global memory, for the rare window that is too large for a slot.
__device__ void add_from_stack(const SlopeStack& stack, int layer, const Window& window,
                               const Run& run, RunSums& sums) {
  const RunSampler sampler(run);
#pragma unroll
  for (int first = 0; first < run_length; first += run_segment) {
    sums.add_segment(first, [&](int k) {
      return parts_from_stack(stack, layer, window.a + sampler.column(), window.b, sampler,
                              run.b + half_step + static_cast<float>(k) * run.per_b);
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
    const WindowRun staged(run, step.window, shared_memory<unsigned>() + slot);
    const auto request_next = [&] {
      if (number < numbers.y)
        request_window(stack, steps[number + 1], shared_memory<unsigned>() + (slot ^ slot_values));
    };
    finish_copies();
    if (step.kind == Step::Kind::too_large)
      add_from_stack(stack, first + number, step.window, run, sums);
    if (requests_first) request_next();
    add_half(stack, step, staged, 0, samples, sums);
    if (!requests_first) request_next();
    add_half(stack, step, staged, run_length / 2, samples, sums);
  }
}

/// A block takes a tile of 512 runs through all layers, and a thread keeps the 64 sums of one run
/// in registers. With a RayTile this projects, and the layers are planes of voxels. With a
/// VoxelTile it back-projects, and the layers are views.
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

}  // namespace

TileRoom tile_room(Cuda) {
  constexpr int tables = window_batch * (sizeof(Step) + sizeof(VoxelDriven)) + 256;
  const int vectors = (gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - tables) / 2 / 16;
  return {Index{4} * vectors, gpu_attribute(cudaDevAttrMultiProcessorCount)};
}

Kernels::Kernels(const RayGeometry& geometry) : plan_(plan_tiles(geometry, tile_room(Cuda{}))) {
  if (!plan_.cast_groups) return;
  for (std::size_t main = 0; main < 3; ++main)
    groups_[main] = upload((*plan_.cast_groups)[main], Device::cuda);
}

void Kernels::stage(const BlockOf<const float>& source, const Block& room, const float* peak) {
  const auto stack_of = [&](const Block& block) {
    return SlopeStack{memory_.data(), {(block.size[0] + 3) / 4 * 4, block.size[1], block.size[2]}};
  };
  const Index needed = stack_of(room).index_of(0, -1, room.size[2]);
  if (memory_.size() < needed) {
    memory_ = {};
    memory_ = {{needed}, Device::cuda};
  }
  stack_ = stack_of(source.block);
  const Block texels{{}, {stack_.size[0], stack_.size[1] + 1, stack_.size[2]}};
  launch(stage_slopes, staging_launch(texels), source, texels, peak, stack_);
}

void Kernels::integrate(CastPass pass, float* projections) const {
  const Array<int>& groups = groups_[pass.main];
  pass.numbers = groups.data();
  launch_tiles<RayTile>(dim3(groups.size() / cast_views * ceil_div(pass.columns, cast_columns),
                             ceil_div(pass.rows, run_length)),
                        {pass, projections}, stack_);
}

void Kernels::gather(GatherPass pass) const {
  const float weight = plan_.gather_weight.value_or(1);
  pass.gain *= weight;
  launch_tiles<VoxelTile>(
      dim3(ceil_div(pass.size[0], gather_width), ceil_div(pass.size[1], gather_height),
           ceil_div(pass.size[2], run_length)),
      {pass, 1 / weight}, stack_);
}

}  // namespace ff::tomo::upright
