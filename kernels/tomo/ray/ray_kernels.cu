// The GPU's ray kernels for any geometry, which read blocks through layered textures. Scans that
// suit the faster kernels of upright_kernels.cu are handed to those.
#include "kernels/tomo/ray/ray_kernels.hpp"

#include <array>
#include <map>

#include "kernels/core/elementwise.cuh"
#include "kernels/core/gpu/tensor_core.cuh"
#include "kernels/solve/vector_ops.hpp"
#include "kernels/tomo/ray/block_staging.cuh"
#include "kernels/tomo/ray/layered_texture.cuh"
#include "kernels/tomo/ray/upright_kernels.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::AddStack);

namespace tomo {
namespace {

constexpr int ray_threads = 256;

/// Copies a block into an ExactStack's texture, with threads as in block_staging.cuh. `Weighted`
/// applies the pixel weights of the transpose.
template <bool Weighted>
__global__ void __launch_bounds__(staging_threads)
    stage_floats(BlockOf<const float> source, Block room, GatherPass pass,
                 cudaSurfaceObject_t surface) {
  const StagedRun run;
  float values[staged_layers];
  run.load(source, run.b, values);
#pragma unroll
  for (int k = 0; k < staged_layers; ++k) {
    if (Weighted && values[k] != 0)
      values[k] *= Transposed::pixel_weight(pass, run.a, run.b, run.first + k);
  }
  run.store(room, [&](int k, int layer) {
    write_texel(surface, run.a, run.b, layer, __float_as_uint(values[k]));
  });
}

/// Raises `peak` to the values' largest magnitude. A warp reduces by shuffles and makes at most one
/// atomicMax, on integers, since non-negative floats are ordered like their bits.
__global__ void __launch_bounds__(elementwise::threads)
    raise_peak(const float* __restrict__ values, Index count, float* peak) {
  float most = 0;
#pragma unroll 8
  for (Index i = Index{blockIdx.x} * elementwise::threads + threadIdx.x; i < count;
       i += Index{gridDim.x} * elementwise::threads)
    most = fmaxf(most, fabsf(values[i]));
  most = across_warp(most, Larger{});
  if (threadIdx.x % warp_size == 0 && most > *static_cast<volatile float*>(peak))
    atomicMax(reinterpret_cast<int*>(peak), __float_as_int(most));
}

/// Copies a block, scaled by its peak, into a PairedStack's texture, with threads as in
/// block_staging.cuh.
__global__ void __launch_bounds__(staging_threads)
    stage_pairs(BlockOf<const float> source, Block room, const float* peak,
                cudaSurfaceObject_t surface) {
  const float scale = 1 / staged_unit(peak);
  const StagedRun run;
  float above[staged_layers];
  float texels[staged_layers];
  run.load(source, run.b - 1, above);
  run.load(source, run.b, texels);
  run.store(room, [&](int k, int layer) {
    write_texel(surface, run.a, run.b, layer,
                bits_of(__floats2half2_rn(scale * above[k], scale * texels[k])));
  });
}

/// Maps a thread's index to (x, y) in a tile. The index's bits that are set in `down` make up y,
/// and the others x.
struct ThreadLayout {
  unsigned down;

  [[nodiscard]] FF_HD int2 place_of(unsigned thread) const {
    int2 place{0, 0};
    for (unsigned bit = ray_threads / 2; bit > 0; bit /= 2) {
      int& along = (down & bit) != 0 ? place.y : place.x;
      along = 2 * along + ((thread & bit) != 0 ? 1 : 0);
    }
    return place;
  }

  [[nodiscard]] FF_HD int width() const { return place_of(ray_threads - 1).x + 1; }
  [[nodiscard]] FF_HD int height() const { return ray_threads / width(); }
};

constexpr ThreadLayout one_line{0};
constexpr ThreadLayout square{0b11011000};  ///< 16 x 16, in warps of 8 x 4

/// A block takes 16 x 16 pixels of one view, or 256 of one row on a thin detector. A thread follows
/// one pixel's ray through the layers with `work`, which integrates or scatters. A warp's 8 x 4
/// rays stay close together, which suits the texture cache. Blocks that run at the same time take
/// one band of rows in many views, and so find the same voxels in the cache.
template <class Work>
__global__ void __launch_bounds__(ray_threads)
    cast_rays(const __grid_constant__ CastPass pass, ThreadLayout layout, Work work) {
  const unsigned tiles = (pass.columns + layout.width() - 1) / layout.width();
  const unsigned listed = blockIdx.x / tiles;
  const int2 place = layout.place_of(threadIdx.x);
  const int column = static_cast<int>(blockIdx.x % tiles) * layout.width() + place.x;
  const int row = static_cast<int>(blockIdx.y) * layout.height() + place.y;
  const int number = pass.numbers[listed];
  const RayView& view = pass.views[number];
  Ray ray = column < pass.columns && row < pass.rows ? ray_through(pass, view, column, row)
                                                     : missing_ray();
  // All lanes take the union of their ranges of layers, so that they read the same layer at each
  // step.
  if (ray.begin == ray.end) {
    ray.begin = 1 << 30;
    ray.end = -ray.begin;
  }
  ray.begin = across_warp(ray.begin, Smaller{});
  ray.end = across_warp(ray.end, Larger{});
  work(pass, view, ray, (Index{number} * pass.rows + row) * pass.columns + column);
}

template <class Work>
void launch_rays(const CastPass& pass, Work work) {
  const ThreadLayout layout = pass.rows < square.height() / 2 ? one_line : square;
  const dim3 blocks(ceil_div(pass.columns, layout.width()) * pass.count,
                    ceil_div(pass.rows, layout.height()));
  launch(cast_rays<Work>, {blocks, ray_threads, 0}, pass, layout, work);
}

/// Back-projection. A thread block takes 16 x 16 x `Run` voxels. A thread keeps the sums of `Run`
/// voxels along z in registers over all staged views, and adds them to the volume once, without
/// atomics. For each batch of 128 views, one thread per view first restates its geometry about the
/// tile's corner in shared memory, so the inner loop needs only float32. `Kind` is VoxelDriven or
/// Transposed.
template <class Kind, class Stack, int Run, bool Deformed>
__global__ void __launch_bounds__(ray_threads)
    gather_voxels(const __grid_constant__ GatherPass pass, Stack stack) {
  constexpr ThreadLayout layout = square;
  constexpr int batch = 128;
  __shared__ Kind views[batch];
  const int first[3] = {static_cast<int>(blockIdx.x) * layout.width(),
                        static_cast<int>(blockIdx.y) * layout.height(),
                        static_cast<int>(blockIdx.z) * Run};
  const double corner[3] = {first[0] + double{pass.voxel_offset[0]},
                            first[1] + double{pass.voxel_offset[1]},
                            first[2] + pass.first_slice + double{pass.voxel_offset[2]}};
  const int2 place = layout.place_of(threadIdx.x);
  const auto x = static_cast<float>(place.x);
  const auto y = static_cast<float>(place.y);
  float sums[Run] = {};
  [[maybe_unused]] VoxelPath paths[Deformed ? Run : 1];
  [[maybe_unused]] int key = -1;
  for (int done = 0; done < pass.block.size[2]; done += batch) {
    const int count = min(batch, pass.block.size[2] - done);
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < count) {
      views[threadIdx.x] =
          Kind(pass, pass.block.first[2] + done + static_cast<int>(threadIdx.x), corner);
    }
    __syncthreads();
    for (int layer = done; layer < done + count; ++layer) {
      const Kind view = views[layer - done];
      if constexpr (Deformed) {
        if (view.key != key) {
          key = view.key;
#pragma unroll
          for (int z = 0; z < Run; ++z) {
            paths[z].load(pass.field, key, static_cast<float>(corner[0]) + x,
                          static_cast<float>(corner[1]) + y, static_cast<float>(corner[2] + z));
          }
        }
      }
#pragma unroll
      for (int z = 0; z < Run; ++z) {
        if constexpr (Deformed) {
          sums[z] += gather_moved(view, paths[z], stack, layer, x, y, static_cast<float>(z));
        } else {
          sums[z] += view.gather(stack, layer, x, y, static_cast<float>(z));
        }
      }
    }
  }
  if (first[0] + place.x >= pass.size[0] || first[1] + place.y >= pass.size[1]) return;
#pragma unroll
  for (int z = 0; z < Run; ++z) {
    if (first[2] + z >= pass.size[2]) break;
    pass.slices[(Index{first[2] + z} * pass.size[1] + first[1] + place.y) * pass.size[0] +
                first[0] + place.x] += pass.gain * staged_unit(pass.peak) * sums[z];
  }
}

template <class Kind, int Run, bool Deformed, class Stack>
void launch_voxels(const GatherPass& pass, Stack stack) {
  const bool thin = pass.size[2] < Run / 2;
  const dim3 blocks(ceil_div(pass.size[0], square.width()), ceil_div(pass.size[1], square.height()),
                    ceil_div(pass.size[2], thin ? 1 : Run));
  launch(thin ? gather_voxels<Kind, Stack, 1, Deformed> : gather_voxels<Kind, Stack, Run, Deformed>,
         {blocks, ray_threads, 0}, pass, stack);
}

template <class Stack>
class CudaRayKernels final : public RayKernels {
 public:
  CudaRayKernels(upright::Plan tiles, const Workspace& workspace)
      : workspace_(workspace), upright_(std::move(tiles), workspace) {}

  void survey(const View<const float>& array) override {
    if (exact || array.size() == 0) return;
    fill(peak_, 0);
    launch(raise_peak, {dim3(elementwise::blocks_for(array.size())), elementwise::threads, 0},
           array.data(), array.size(), peak_.data());
  }

  void stage(Staged array, const BlockOf<const float>& source, const Block& room) override {
    if constexpr (exact) {
      const auto [texels, surface] = select_texture(source.block, room);
      launch(stage_floats<false>, staging_launch(texels), source, texels, GatherPass{}, surface);
    } else {
      if (upright::Kernels* const tiles = tiles_for(array))
        return tiles->stage(array, source, room, peak_.data());
      const auto [texels, surface] = select_texture(source.block, room);
      launch(stage_pairs, staging_launch(texels), source, texels, peak_.data(), surface);
    }
  }

  void stage_weighted(const BlockOf<const float>& source, const Block& room,
                      const GatherPass& pass) override {
    if constexpr (exact) {
      const auto [texels, surface] = select_texture(source.block, room);
      launch(stage_floats<true>, staging_launch(texels), source, texels, pass, surface);
    } else {
      upright_.stage_weighted(source, room, unscaled(pass));
    }
  }

  void integrate(const CastPass& pass, float* projections) override {
    if (const upright::Kernels* const tiles = tiles_for(Staged::volume)) {
      tiles->integrate(unscaled(pass), projections);
    } else if (pass.field.nodes == nullptr) {
      launch_rays(unscaled(pass), Integrate<Stack>{stack_, projections});
    } else {
      launch_rays(unscaled(pass), IntegrateDeformed<Stack>{stack_, projections});
    }
  }

  void gather_voxel_driven(const GatherPass& pass) override {
    if (const upright::Kernels* const tiles = tiles_for(Staged::projections)) {
      tiles->gather(unscaled(pass));
    } else if (pass.field.nodes == nullptr) {
      launch_voxels<VoxelDriven, 16, false>(unscaled(pass), stack_);
    } else {
      launch_voxels<VoxelDriven, 4, true>(unscaled(pass), stack_);
    }
  }

  void gather_transposed(const GatherPass& pass) override {
    if constexpr (exact) {
      launch_voxels<Transposed, 4, false>(pass, stack_);
    } else {
      upright_.gather_transposed(unscaled(pass));
    }
  }

  void scatter(const CastPass& pass, const float* projections, const PaddedStack& sums) override {
    launch_rays(pass, ScatterDeformed{sums, projections});
  }

 private:
  static constexpr bool exact = std::is_same_v<Stack, ExactStack>;

  /// The upright kernels, or null if that array is read through textures.
  upright::Kernels* tiles_for(Staged array) {
    return (array == Staged::volume ? upright_.casts() : upright_.gathers()) ? &upright_ : nullptr;
  }

  /// Selects the texture for that room, and makes it at its first use. Returns the texels to write,
  /// which are the block's layers at the room's full size, and the surface to write them through.
  std::pair<Block, cudaSurfaceObject_t> select_texture(const Block& block, Block room) {
    room.size[1] += Stack::extra_lines;
    auto& textures = workspace_.kept<std::map<std::array<int, 4>, LayeredTexture>>();
    const std::array key{room.size[0], room.size[1], room.size[2], Stack::extra_lines};
    const LayeredTexture& texture = textures.try_emplace(key, room, Stack::format).first->second;
    stack_ = {texture.texture(), {block.size[0], block.size[1], block.size[2]}};
    room.size[2] = block.size[2];
    return {room, texture.surface()};
  }

  template <class Pass>
  [[nodiscard]] Pass unscaled(Pass pass) const {
    pass.peak = exact ? nullptr : peak_.data();
    return pass;
  }

  Workspace workspace_;
  Stack stack_{};
  upright::Kernels upright_;
  Array<float> peak_{{1}, Device::cuda};
};

}  // namespace

std::unique_ptr<RayKernels> make_ray_kernels(Cuda, const RayGeometry& geometry, Precision precision,
                                             const Workspace& workspace) {
  if (precision == Precision::fast) {
    upright::Plan tiles = upright::plan_tiles(geometry, upright::tile_room(Cuda{}));
    // Only tiles have a fast transpose. Without them, both directions stay exact.
    if (!geometry.matched || tiles.step_length)
      return std::make_unique<CudaRayKernels<PairedStack>>(std::move(tiles), workspace);
  }
  return std::make_unique<CudaRayKernels<ExactStack>>(upright::Plan{}, workspace);
}

}  // namespace tomo
}  // namespace ff
