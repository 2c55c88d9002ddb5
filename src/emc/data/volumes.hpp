// Intensities on the host: from an array, or from noise.
#pragma once

#include "kernels/emc/model_grid.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::emc {

/// A model's grid, which is 2-D if `flat`. q = 0 lies at the index floor(side / 2), or for the
/// Gaussian model at (side - 1) / 2.
ModelGrid grid_of(Index side, bool flat, bool gaussian);

/// The smallest odd side that holds pixels out to that |q|, with their neighbours.
Index side_for(double reach);

/// Every point nearer than this to q = 0 is on the grid.
double reach_of(ModelGrid grid);

/// floor(|q|).
inline Index shell_at(Point q) {
  return static_cast<Index>(std::sqrt(static_cast<double>(squared_length(q))));
}

/// The limit on all modes: at most half as many rotating ones, and as many still ones.
constexpr Index most_modes = 8192;

struct Volumes {
  std::string name;
  Index modes;
  ModelGrid grid;
  std::vector<float> values;  ///< [mode, x, y, z]
  double voxel_size = 0;      ///< in 1/angstrom; 0 where unknown

  [[nodiscard]] Shape shape() const { return {modes, grid.side, grid.side, grid.depth}; }
  [[nodiscard]] View<const float> mode(Index number) const;

  /// The values resampled onto another grid, with q = 0 kept in place.
  [[nodiscard]] std::vector<float> on(ModelGrid other) const;

  /// Raises negative values to 0, and warns of them.
  void drop_negatives();
};

/// Reads one or more cubes, or with `flat` squares, whose centre is as in grid_of. Values that are
/// not finite are refused, unless they mark gaps.
Volumes volumes_of(const Source& array, bool flat, bool gaussian, bool with_gaps = false);

/// A random start model, uniform in (0, 2 mean).
std::vector<float> noise_start(Index voxels, double mean, std::uint64_t seed, std::uint64_t stream);

}  // namespace ff::emc
