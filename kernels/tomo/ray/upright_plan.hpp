// Which scans the GPU's tiles of upright.hpp can take, and are worth it for.
#pragma once

#include <optional>

#include "kernels/tomo/ray/ray_projector.hpp"

namespace ff::tomo::upright {

/// What a GPU offers to tiles.
struct TileRoom {
  Index window_values;
  int tiles_at_once;
};

/// The directions in which tiles are faster than textures.
struct Plan {
  /// For each main axis, cast_views numbers of views for each tile, with -1 in spare places.
  std::optional<std::array<std::vector<int>, 3>> cast_groups;

  /// A power of two, which no voxel's weight in any view exceeds.
  std::optional<float> gather_weight;
};

Plan plan_tiles(const RayGeometry& geometry, TileRoom room);
TileRoom tile_room(Cuda);

}  // namespace ff::tomo::upright
