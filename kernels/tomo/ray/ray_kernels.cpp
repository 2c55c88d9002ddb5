// The CPU's ray kernels. A task is a tile of pixels or voxels, whose samples stay in the cache.
#include "kernels/tomo/ray/ray_kernels.hpp"

#include <array>

#include "kernels/core/vector_widths.hpp"

namespace ff::tomo {
namespace {

constexpr int tile_width = 32;
constexpr int tile_height = 8;  // also the depth of a tile of voxels

template <class Work>
[[gnu::always_inline]] inline void cast_tile(const CastPass& pass, int number, int first_column,
                                             int first_row, const Work& work) {
  const RayView view = pass.views[number];
  for (int row = first_row; row < std::min(first_row + tile_height, pass.rows); ++row) {
    for (int column = first_column; column < std::min(first_column + tile_width, pass.columns);
         ++column) {
      work(pass, view, ray_through(pass, view, column, row),
           (Index{number} * pass.rows + row) * pass.columns + column);
    }
  }
}

/// Calls task(view, first column, first row) for every tile of pixels.
template <class Task>
void for_each_pixel_tile(const CastPass& pass, Task task) {
#pragma omp parallel for collapse(3) schedule(dynamic)
  for (int row = 0; row < pass.rows; row += tile_height) {
    for (int listed = 0; listed < pass.count; ++listed) {
      for (int column = 0; column < pass.columns; column += tile_width)
        task(pass.numbers[listed], column, row);
    }
  }
}

// Clang cannot clone templates, so each kind of work is inlined into one plain function.
FF_WHOLE_FOR_EACH_VECTOR_WIDTH void integrate_tile(const CastPass& pass, int number, int column,
                                                   int row, PaddedStack stack, float* projections) {
  if (pass.field.nodes == nullptr) {
    cast_tile(pass, number, column, row, Integrate<PaddedStack>{stack, projections});
  } else {
    cast_tile(pass, number, column, row, IntegrateDeformed<PaddedStack>{stack, projections});
  }
}

FF_WHOLE_FOR_EACH_VECTOR_WIDTH void scatter_tile(const CastPass& pass, int number, int column,
                                                 int row, ScatterDeformed work) {
  cast_tile(pass, number, column, row, work);
}

/// A tile of voxels, which may be cut short at the volume's faces.
struct VoxelTile {
  static constexpr std::size_t most_voxels = std::size_t{tile_width} * tile_height * tile_height;

  VoxelTile(const GatherPass& pass, std::array<int, 3> first_voxel)
      : first(first_voxel),
        size{std::min(tile_width, pass.size[0] - first[0]),
             std::min(tile_height, pass.size[1] - first[1]),
             std::min(tile_height, pass.size[2] - first[2])},
        corner{first[0] + double{pass.voxel_offset[0]}, first[1] + double{pass.voxel_offset[1]},
               first[2] + pass.first_slice + double{pass.voxel_offset[2]}} {}

  /// Calls visit(index of the line's first voxel, y, z).
  template <class Visit>
  void for_each_line(Visit visit) const {
    for (int z = 0; z < size[2]; ++z) {
      for (int y = 0; y < size[1]; ++y) visit((z * tile_height + y) * tile_width, y, z);
    }
  }

  std::array<int, 3> first;
  std::array<int, 3> size;
  double corner[3];
};

using TileSums = std::array<float, VoxelTile::most_voxels>;

template <class Kind>
void add_rigid_views(const GatherPass& pass, const VoxelTile& tile, const PaddedStack& stack,
                     TileSums& sums) {
  for (int layer = 0; layer < pass.block.size[2]; ++layer) {
    const Kind view(pass, pass.block.first[2] + layer, tile.corner);
    tile.for_each_line([&](int line, int y, int z) {
      const int count = tile.size[0];
#pragma omp simd
      for (int x = 0; x < count; ++x) {
        sums[line + x] += view.gather(stack, layer, static_cast<float>(x), static_cast<float>(y),
                                      static_cast<float>(z));
      }
    });
  }
}

void add_deformed_views(const GatherPass& pass, const VoxelTile& tile, const PaddedStack& stack,
                        TileSums& sums) {
  std::array<VoxelPath, VoxelTile::most_voxels> paths;
  int key = -1;
  for (int layer = 0; layer < pass.block.size[2]; ++layer) {
    const VoxelDriven view(pass, pass.block.first[2] + layer, tile.corner);
    tile.for_each_line([&](int line, int y, int z) {
      const int count = tile.size[0];
      for (int x = 0; x < count && view.key != key; ++x) {
        paths[line + x].load(pass.field, view.key, static_cast<float>(tile.corner[0] + x),
                             static_cast<float>(tile.corner[1] + y),
                             static_cast<float>(tile.corner[2] + z));
      }
#pragma omp simd
      for (int x = 0; x < count; ++x) {
        sums[line + x] += gather_moved(view, paths[line + x], stack, layer, static_cast<float>(x),
                                       static_cast<float>(y), static_cast<float>(z));
      }
    });
    key = view.key;
  }
}

FF_WHOLE_FOR_EACH_VECTOR_WIDTH void gather_tile(const GatherPass& pass, const VoxelTile& tile,
                                                PaddedStack stack, bool transposed) {
  alignas(64) TileSums sums{};
  if (transposed) {
    add_rigid_views<Transposed>(pass, tile, stack, sums);
  } else if (pass.field.nodes == nullptr) {
    add_rigid_views<VoxelDriven>(pass, tile, stack, sums);
  } else {
    add_deformed_views(pass, tile, stack, sums);
  }
  tile.for_each_line([&](int line, int y, int z) {
    float* const voxels =
        pass.slices + tile.first[0] +
        (Index{tile.first[2] + z} * pass.size[1] + tile.first[1] + y) * pass.size[0];
    for (int x = 0; x < tile.size[0]; ++x) voxels[x] += pass.gain * sums[line + x];
  });
}

class CpuRayKernels final : public RayKernels {
 public:
  explicit CpuRayKernels(Workspace workspace) : workspace_(std::move(workspace)) {}

  void stage(Staged, const BlockOf<const float>& source, const Block& room) override {
    stage_values(source.block, room,
                 [&](int a, int b, int layer) { return source.at(a, b, layer); });
  }

  void stage_weighted(const BlockOf<const float>& source, const Block& room,
                      const GatherPass& pass) override {
    stage_values(source.block, room, [&](int a, int b, int layer) {
      return source.at(a, b, layer) * Transposed::pixel_weight(pass, a, b, layer);
    });
  }

  void integrate(const CastPass& pass, float* projections) override {
    for_each_pixel_tile(pass, [&](int view, int column, int row) {
      integrate_tile(pass, view, column, row, stack_, projections);
    });
  }

  void gather_voxel_driven(const GatherPass& pass) override { gather(pass, false); }
  void gather_transposed(const GatherPass& pass) override { gather(pass, true); }

  void scatter(const CastPass& pass, const float* projections, const PaddedStack& sums) override {
    for_each_pixel_tile(pass, [&](int view, int column, int row) {
      scatter_tile(pass, view, column, row, {sums, projections});
    });
  }

 private:
  template <class Value>
  void stage_values(const Block& block, const Block& room, Value value) {
    const Index needed = PaddedStack(nullptr, room).values();
    stack_ = {workspace_.room<float>(needed, Device::cpu).data(), block};
    constexpr int margin = PaddedStack::margin;
#pragma omp parallel for collapse(2)
    for (int b = -margin; b < block.size[1] + margin; ++b) {
      for (int layer = 0; layer < block.size[2]; ++layer) {
        float* const line = stack_.data + stack_.index_of(0, b, layer);
        std::fill_n(line - margin, stack_.line, 0.0F);
        if (b < 0 || b >= block.size[1]) continue;
        for (int a = 0; a < block.size[0]; ++a) line[a] = value(a, b, layer);
      }
    }
  }

  void gather(const GatherPass& pass, bool transposed) const {
#pragma omp parallel for collapse(3) schedule(dynamic)
    for (int z = 0; z < pass.size[2]; z += tile_height) {
      for (int y = 0; y < pass.size[1]; y += tile_height) {
        for (int x = 0; x < pass.size[0]; x += tile_width)
          gather_tile(pass, {pass, {x, y, z}}, stack_, transposed);
      }
    }
  }

  Workspace workspace_;
  PaddedStack stack_{};
};

}  // namespace

std::unique_ptr<RayKernels> make_ray_kernels(Cpu, const RayGeometry&, Precision,
                                             const Workspace& workspace) {
  return std::make_unique<CpuRayKernels>(workspace);
}

}  // namespace ff::tomo
