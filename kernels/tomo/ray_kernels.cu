// The GPU's ray kernels, which read blocks through layered textures.
#include "kernels/tomo/ray_kernels.hpp"

#include <array>
#include <map>

#include "kernels/core/elementwise.cuh"
#include "kernels/tomo/layered_texture.cuh"

namespace ff {

template void for_each(Cuda, Index, tomo::loops::AddStack);

namespace tomo {
namespace {

constexpr int ray_threads = 256;
inline int tune(const char* name, int usual) {
  const char* v = getenv(name);
  return v ? atoi(v) : usual;
}

/// A thread copies several layers, so that it uses whole sectors where layers lie side by side.
constexpr int staged_layers = 8;

/// Writes zeros where the texture is larger than the block.
template <bool Weighted>
__global__ void __launch_bounds__(ray_threads)
    fill_texture(BlockOf<const float> source, Block room, GatherPass pass,
                 cudaSurfaceObject_t surface) {
  const auto a = static_cast<int>(blockIdx.x * warp_size + threadIdx.x % warp_size);
  const auto b = static_cast<int>(blockIdx.y * (ray_threads / warp_size) + threadIdx.x / warp_size);
  if (a >= room.size[0] || b >= room.size[1]) return;
  const bool inside = a < source.block.size[0] && b < source.block.size[1];
  const auto first = static_cast<int>(blockIdx.z * staged_layers);
  float values[staged_layers];
#pragma unroll
  for (int k = 0; k < staged_layers; ++k)
    values[k] = inside && first + k < source.block.size[2] ? source.at(a, b, first + k) : 0;
#pragma unroll
  for (int k = 0; k < staged_layers; ++k) {
    if (first + k >= source.block.size[2]) break;
    if (Weighted && inside) values[k] *= Transposed::pixel_weight(pass, a, b, first + k);
    surf2DLayeredwrite(values[k], surface, a * static_cast<int>(sizeof(float)), b, first + k);
  }
}

/// How a block's threads lie on a plane: a bit of the thread's number counts down where that bit of
/// `down` is set, and across otherwise.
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

/// A thread follows one ray. Blocks that run together take one band of rows in many views, and so
/// find the same voxels in the cache.
template <class Work>
__global__ void __launch_bounds__(ray_threads)
    cast_rays(const __grid_constant__ CastPass pass, ThreadLayout layout, int group, Work work) {
  const unsigned tiles = (pass.columns + layout.width() - 1) / layout.width();
  const unsigned listed = blockIdx.x / tiles + blockIdx.z * group;
  if (listed >= pass.count) return;
  const int2 place = layout.place_of(threadIdx.x);
  const int column = static_cast<int>(blockIdx.x % tiles) * layout.width() + place.x;
  const int row = static_cast<int>(blockIdx.y) * layout.height() + place.y;
  const int number = pass.numbers[listed];
  const RayView& view = pass.views[number];
  Ray ray = column < pass.columns && row < pass.rows ? ray_through(pass, view, column, row)
                                                     : missing_ray();
  // A warp's rays cross the layers together.
  if (ray.begin == ray.end) {
    ray.begin = 1 << 30;
    ray.end = -ray.begin;
  }
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    ray.begin = min(ray.begin, __shfl_xor_sync(~0U, ray.begin, distance));
    ray.end = max(ray.end, __shfl_xor_sync(~0U, ray.end, distance));
  }
  work(pass, view, ray, (Index{number} * pass.rows + row) * pass.columns + column);
}

template <class Work>
void launch_rays(const CastPass& pass, ThreadLayout usual, Work work) {
  const ThreadLayout layout = pass.rows < usual.height() / 2 ? one_line : usual;
  const int group = std::min(pass.count, tune("GROUP", 1 << 20));
  const dim3 blocks(ceil_div(pass.columns, layout.width()) * group,
                    ceil_div(pass.rows, layout.height()), ceil_div(pass.count, group));
  launch(cast_rays<Work>, {blocks, ray_threads, 0}, pass, layout, group, work);
}

/// A thread sums `Run` voxels along z over the block's views.
template <class Kind, class Stack, int Run, bool Deformed>
__global__ void __launch_bounds__(ray_threads)
    gather_voxels(const __grid_constant__ GatherPass pass, ThreadLayout layout, Stack stack) {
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
                first[0] + place.x] += pass.gain * sums[z];
  }
}

template <class Kind, int Run, bool Deformed, class Stack>
void launch_voxels(const GatherPass& pass, Stack stack) {
  const ThreadLayout layout{unsigned(tune("VOXELS", 0b11011000))};
  const bool thin = pass.size[2] < Run / 2;
  const dim3 blocks(ceil_div(pass.size[0], layout.width()), ceil_div(pass.size[1], layout.height()),
                    ceil_div(pass.size[2], thin ? 1 : Run));
  launch(thin ? gather_voxels<Kind, Stack, 1, Deformed> : gather_voxels<Kind, Stack, Run, Deformed>,
         {blocks, ray_threads, 0}, pass, layout, stack);
}

template <bool Rounds>
class CudaRayKernels final : public RayKernels {
 public:
  void stage(const BlockOf<const float>& source, const Block& room) override {
    fill<false>(source, room, {});
  }

  void stage_weighted(const BlockOf<const float>& source, const Block& room,
                      const GatherPass& pass) override {
    fill<true>(source, room, pass);
  }

  void integrate(const CastPass& pass, float* projections) override {
    const ThreadLayout layout{unsigned(tune("RAYS", 0b11011000))};
    if (pass.field.nodes == nullptr) {
      launch_rays(pass, layout, Integrate<Stack>{stack_, projections});
    } else {
      launch_rays(pass, layout, IntegrateDeformed<Stack>{stack_, projections});
    }
  }

  void gather_voxel_driven(const GatherPass& pass) override {
    if (pass.field.nodes == nullptr) {
      launch_voxels<VoxelDriven, 16, false>(pass, stack_);
    } else {
      launch_voxels<VoxelDriven, 4, true>(pass, stack_);
    }
  }

  void gather_transposed(const GatherPass& pass) override {
    launch_voxels<Transposed, 4, false>(
        pass,
        TextureStack<false>{stack_.texture, {stack_.size[0], stack_.size[1], stack_.size[2]}});
  }

  void scatter(const CastPass& pass, const float* projections, const PaddedStack& sums) override {
    launch_rays(pass, {unsigned(tune("SCATTER", 0b11100000))}, ScatterDeformed{sums, projections});
  }

 private:
  using Stack = TextureStack<Rounds>;

  template <bool Weighted>
  void fill(const BlockOf<const float>& source, const Block& room, const GatherPass& pass) {
    const LayeredTexture& texture =
        textures_.try_emplace({room.size[0], room.size[1], room.size[2]}, room).first->second;
    const int* const size = source.block.size;
    stack_ = {texture.texture(), {size[0], size[1], size[2]}};
    const dim3 blocks(ceil_div(room.size[0], warp_size),
                      ceil_div(room.size[1], ray_threads / warp_size),
                      ceil_div(size[2], staged_layers));
    launch(fill_texture<Weighted>, {blocks, ray_threads, 0}, source, room, pass, texture.surface());
  }

  std::map<std::array<int, 3>, LayeredTexture> textures_;
  Stack stack_{};
};

}  // namespace

std::unique_ptr<RayKernels> make_ray_kernels(Cuda, Precision precision) {
  if (precision == Precision::fast) return std::make_unique<CudaRayKernels<true>>();
  return std::make_unique<CudaRayKernels<false>>();
}

}  // namespace tomo
}  // namespace ff
