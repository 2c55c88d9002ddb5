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

/// A tile takes one group of views.
struct CastGroups {
  int views;  ///< in each: the further apart they are, the fewer

  /// For each main axis, the views' numbers, group by group, padded with -1.
  std::array<std::vector<int>, 3> numbers{};
};

/// Each member is set only if tiles are faster than textures in its direction.
struct Plan {
  std::optional<CastGroups> cast_groups;  ///< forward

  /// Back: a power of two that bounds every voxel's weight in every view. Weights are divided by it
  /// to fit float16.
  std::optional<float> gather_weight;

  /// The transpose: a power of two that bounds every ray's length between two planes, which is
  /// divided by it likewise.
  std::optional<float> step_length;

  bool casts_tilted = false;
  bool gathers_tilted = false;
};

Plan plan_tiles(const RayGeometry& geometry, TileRoom room);
TileRoom tile_room(Cuda);

}  // namespace ff::tomo::upright
