// The projector and back-projector for upright and tilted detectors. upright.hpp defines runs,
// tiles and windows.
#include "kernels/tomo/ray/upright_kernels.cuh"

#include "kernels/core/gpu/stage_ring.cuh"
#include "kernels/tomo/ray/block_staging.cuh"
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
  int source;  ///< the number of its pitch
  Kind kind;
};

template <class Pitches>
__device__ Step step_of(const SlopeStack& stack, const Window& window, int most_values) {
  const bool inside = stack.holds(window.a, window.b) &&
                      stack.holds(window.a + window.width - 1, window.b + window.height - 1);
  const Step::Kind kind = inside ? Step::Kind::inside : Step::Kind::border;
  return {window, Pitches::number_for(window.pitch),
          window.fits(most_values) ? kind : Step::Kind::too_large};
}

/// The stack, and its boxes for each pitch.
struct WindowSources {
  BoxSource boxes[Window::pitches];
  SlopeStack stack;
};

/// The block starts the asynchronous copy of a window into shared memory: one warp as boxes, or
/// without a copy engine 16 threads along each line. Texels outside the stack become 0.
template <class Copies>
__device__ void request_window(const WindowSources& from, int layer, const Step& step,
                               unsigned* place, Copies& copies) {
  if (step.kind == Step::Kind::too_large) return;
  const Window window = step.window;
  if constexpr (!Copies::of_boxes) {
    const auto thread = static_cast<int>(threadIdx.x);
    constexpr int line_threads = 16;
    const SlopeStack& stack = from.stack;
    const unsigned* const corner = stack.data + stack.index_of(window.a, window.b, layer);
#pragma unroll 1
    for (int a = thread % line_threads * 4; a < window.width; a += 4 * line_threads) {
#pragma unroll 2
      for (int b = thread / line_threads; b < window.height; b += tile_runs / line_threads) {
        start_copy(reinterpret_cast<const uint4*>(corner + (b * stack.size[0] + a)),
                   stack.holds(window.a + a, window.b + b),
                   reinterpret_cast<uint4*>(place + b * window.pitch + a));
      }
    }
  } else {
    copies.start_run(from.boxes[step.source], {window.a / 2, window.b + 1, layer}, window.height,
                     Window::box_lines, window.pitch * int{sizeof(unsigned)}, place);
  }
}

/// Tells whether any lane's segment touches the stack. A run's bend is within the margin.
class Overlap {
 public:
  __device__ Overlap(const SlopeStack& stack, const Window& window, const Run& run)
      : middle_(from_middle(stack, 1, window.b, run.b)),
        per_b_(run.per_b),
        reach_(reach(stack, 1, segment_middle * run.per_b)) {
    const float to_middle = 0.5F * (run_length - 1) * run.per_a;
    if (fabsf(from_middle(stack, 0, window.a, run.a) + to_middle) >= reach(stack, 0, to_middle))
      reach_ = 0;
  }

  [[nodiscard]] __device__ bool holds_from(int k) const {
    const float middle = middle_ + (static_cast<float>(k) + segment_middle) * per_b_;
    return __any_sync(~0U, fabsf(middle) < reach_) != 0;
  }

 private:
  __device__ static float from_middle(const SlopeStack& stack, int place, int whole, float rest) {
    return 0.5F * static_cast<float>(2 * whole + 1 - stack.size[place]) + rest;
  }
  __device__ static float reach(const SlopeStack& stack, int place, float half_length) {
    return 0.5F * static_cast<float>(stack.size[place] + 2) + fabsf(half_length);
  }

  float middle_;
  float per_b_;
  float reach_;
};

/// Calls visit(its first sample) for each segment that starts below `samples`.
template <class Visit>
__device__ __forceinline__ void for_each_segment(int samples, Visit visit) {
#pragma unroll
  for (int k = 0; k < run_length; k += run_segment) {
    if (k < samples) visit(k);
  }
}

/// A whole run has no branches, so that its segments overlap.
template <class Sampler>
__device__ __forceinline__ void add_run(const Sampler& sampler, int samples, RunSums& sums) {
  const auto add = [&](int k) { sums.add_segment(k, sampler.segment(k)); };
  samples == run_length ? for_each_segment(run_length, add)
                        : for_each_segment(min(samples, run_length - run_segment), add);
}

template <class Tile>
__device__ __forceinline__ void add_layer(const Tile& tile, const SlopeStack& stack, int layer,
                                          const Step& step, const unsigned* place, int samples,
                                          RunSums& sums) {
  const Window window = step.window;
  const Run run = tile.run(layer, window);
  const typename Tile::Sampler sampler(run, place, window.pitch);
  const auto add = [&](int k) { sums.add_segment(k, sampler.segment(k)); };
  if (step.kind == Step::Kind::inside && samples == run_length) {
    for_each_segment(run_length, add);
  } else if (step.kind != Step::Kind::too_large) {
    const Overlap overlap(stack, window, run);
    for_each_segment(samples, [&](int k) {
      if (overlap.holds_from(k)) add(k);
    });
  } else {
    const StackSampler from(stack, layer, window.a, window.b);
    for_each_segment(samples, [&](int first) {
      sums.add_segment(first, [&](int k) { return slow_parts(from, run, first + k, Tile::fades); });
    });
  }
}

/// Calls visit(a TentSampler) for each part of a passage's tents.
template <bool Tilted, class Visit>
__device__ __forceinline__ void for_each_part(const Passage& passage, int reach,
                                              const unsigned* place, Visit visit) {
  if (reach == 0) return visit(TentSampler<0, Tilted>(passage, place));
  visit(TentSampler<1, Tilted>(passage, place));
  if (reach > 1) visit(TentSampler<3, Tilted>(passage, place));
}

template <bool Tilted>
__device__ __forceinline__ void add_layer(const TransposedTile<Tilted>& tile,
                                          const SlopeStack& stack, int layer, const Step& step,
                                          const unsigned* place, int samples, RunSums& sums) {
  if (step.kind == Step::Kind::too_large) {
    const StackSampler from(stack, layer, step.window.a, step.window.b);
    for_each_segment(samples, [&](int first) {
      tile.for_each_passage(layer, step.window, first, [&](const Passage& passage, int reach) {
        sums.add_segment(
            first, [&](int k) { return slow_parts(from, passage, Tilted ? k : first + k, reach); });
      });
    });
  } else if constexpr (Tilted) {
    for_each_segment(samples, [&](int first) {
      tile.for_each_passage(layer, step.window, first, [&](const Passage& passage, int reach) {
        for_each_part<true>(passage, reach, place,
                            [&](const auto& tents) { sums.add_segment(first, tents.segment(0)); });
      });
    });
  } else {
    tile.for_each_passage(layer, step.window, 0, [&](const Passage& passage, int reach) {
      for_each_part<false>(passage, reach, place,
                           [&](const auto& tents) { add_run(tents, samples, sums); });
    });
  }
}

/// Of the layers of a batch whose windows meet the stack.
struct Met {
  int first;
  int last;
  int values;  ///< of the largest window that fits
};

/// A block takes a tile of 512 runs through all layers, and a thread keeps the 64 sums of one run
/// in registers. With a RayTile this projects, and the layers are planes of voxels. With a
/// VoxelTile or a TransposedTile it back-projects, and the layers are views.
///
/// For each batch of 128 layers, one thread per layer first works out its window. The block then
/// goes through the layers whose windows touch the data. They stream through as many places as the
/// `room` texels of shared memory have for the largest.
template <class Tile>
__global__ void __launch_bounds__(tile_runs, 1)
    sum_runs(const __grid_constant__ typename Tile::Pass pass,
             const __grid_constant__ WindowSources from, int room) {
  __shared__ typename Tile::Table table;
  __shared__ Step steps[window_batch];
  __shared__ Met met;
  __shared__ BoxRing::Shared barriers;
  BoxRing ring(barriers, 1);
  const SlopeStack& stack = from.stack;
  const Tile tile(pass, table);
  const auto thread = static_cast<int>(threadIdx.x);
  const int samples = __all_sync(~0U, tile.spare()) != 0 ? 0 : tile.samples();
  auto* const places = reinterpret_cast<unsigned*>(box_memory());
  RunSums sums;
  for (int batch = 0; batch < stack.size[2]; batch += window_batch) {
    if (thread == 0) met = {window_batch, -1, 1};
    __syncthreads();
    if (thread < min(window_batch, stack.size[2] - batch)) {
      const Window window = tile.prepare(batch + thread);
      steps[thread] = step_of<typename Tile::Pitches>(stack, window, room);
      if (window.fits(room)) atomicMax(&met.values, static_cast<int>(window.values()));
      if (window.a < stack.size[0] && window.a + window.width > 0 && window.b < stack.size[1] &&
          window.b + window.height > -1) {
        atomicMin(&met.first, thread);
        atomicMax(&met.last, thread);
      }
    }
    __syncthreads();
    // The compiler must know that these are the same in all lanes.
    const int first = __shfl_sync(~0U, met.first, 0);
    const int values = __shfl_sync(~0U, met.values, 0);
    ring.stream(
        __shfl_sync(~0U, met.last, 0) + 1 - first, min(room / values, BoxRing::most_places),
        [&](int stage, int place, BoxRing::Copies& copies) {
          request_window(from, batch + first + stage, steps[first + stage], places + place * values,
                         copies);
        },
        [&](int stage, int place) {
          if (samples == 0) return;
          add_layer(tile, stack, batch + first + stage, steps[first + stage],
                    places + place * values, samples, sums);
        });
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

template <template <bool> class Tile>
void launch_tiles(bool tilted, dim3 tiles, const typename Tile<false>::Pass& pass,
                  const SlopeStack& stack) {
  constexpr int texel = sizeof(unsigned);
  const Index line = Index{stack.size[0]} * texel;
  const Index lines = stack.size[1] + 1;
  WindowSources from{{}, stack};
  for (int number = 0; number < Window::pitches; ++number) {
    from.boxes[number] = {{stack.data, line, lines, stack.size[2], line, line * lines},
                          Tile<false>::Pitches::at(number) * texel,
                          Window::box_lines};
  }
  const auto room = static_cast<int>(2 * tile_room(Cuda{}).window_values);
  launch(tilted ? sum_runs<Tile<true>> : sum_runs<Tile<false>>,
         {tiles, tile_runs, room * texel + BoxSource::alignment}, pass, from, room);
}

dim3 voxel_tiles(const GatherPass& pass) {
  return dim3(ceil_div(pass.size[0], gather_width), ceil_div(pass.size[1], gather_height),
              ceil_div(pass.size[2], run_length));
}

}  // namespace

TileRoom tile_room(Cuda) {
  static_assert(sizeof(Passing) <= sizeof(VoxelDriven));
  constexpr int tables = window_batch * (sizeof(Step) + sizeof(VoxelDriven)) + 512;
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
  launch_tiles<RayTile>(plan_.casts_tilted,
                        dim3(groups.size() / views * ceil_div(pass.columns, tile_runs / views),
                             ceil_div(pass.rows, run_length)),
                        {pass, projections, views}, stack_);
}

void Kernels::gather(GatherPass pass) const {
  const float weight = plan_.gather_weight.value_or(1);
  pass.gain *= weight;
  launch_tiles<VoxelTile>(plan_.gathers_tilted, voxel_tiles(pass), {pass, 1 / weight}, stack_);
}

void Kernels::gather_transposed(GatherPass pass) const {
  pass.gain *= plan_.step_length.value_or(1);
  launch_tiles<TransposedTile>(plan_.gathers_tilted, voxel_tiles(pass), {pass, 1}, stack_);
}

}  // namespace ff::tomo::upright
