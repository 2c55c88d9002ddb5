// Decides whether the tiles of upright.hpp can take a scan, and whether they are faster for it.
#pragma once

#include <optional>

#include "kernels/tomo/ray/ray_projector.hpp"

namespace ff::tomo::upright {

/// What a GPU offers to tiles.
struct TileRoom {
  Index window_values;  ///< the texels of the largest window that fits in shared memory
  int tiles_at_once;
};

/// Each member is set only if tiles are faster than textures in its direction.
struct Plan {
  /// Forward: for each main axis, the views' numbers in groups of cast_views, padded with -1. A
  /// tile takes one group.
  std::optional<std::array<std::vector<int>, 3>> cast_groups;

  /// Back: a power of two that bounds every voxel's weight in every view. Weights are divided by it
  /// to fit float16.
  std::optional<float> gather_weight;

  /// The transpose: a power of two that bounds every ray's length between two planes, which is
  /// divided by it likewise.
  std::optional<float> step_length;
};

Plan plan_tiles(const RayGeometry& geometry, TileRoom room);
TileRoom tile_room(Cuda);

}  // namespace ff::tomo::upright
