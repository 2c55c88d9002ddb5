// Intensities on the host: from an array, or from noise.
#pragma once

#include "kernels/emc/model_grid.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::emc {

/// With q = 0 at S div 2, or for the Gaussian model at (S - 1) / 2.
ModelGrid grid_of(Index side, bool flat, bool gaussian);

/// The smallest odd side that holds pixels out to that |q|, with their neighbours.
Index side_for(double reach);

/// Every point nearer than this to q = 0 is on the grid.
double reach_of(ModelGrid grid);

/// Half of them may rotate.
constexpr Index most_modes = 8192;

struct Volumes {
  std::string name;
  Index modes;
  ModelGrid grid;
  std::vector<float> values;  ///< [mode, x, y, z]
  double voxel_size = 0;      ///< in 1/angstrom; 0 where unknown

  [[nodiscard]] Shape shape() const { return {modes, grid.side, grid.side, grid.depth}; }
  [[nodiscard]] View<const float> mode(Index number) const;

  /// On another grid, with q = 0 kept in place.
  [[nodiscard]] std::vector<float> on(ModelGrid other) const;

  /// Raises negative values to 0, and warns of them.
  void drop_negatives();
};

/// Cubes, or with `flat` squares, with their centre as in grid_of.
Volumes volumes_of(const Source& array, bool flat, bool gaussian);

/// Uniform in (0, 2 mean).
std::vector<float> noise_start(Index voxels, double mean, std::uint64_t seed, std::uint64_t stream);

}  // namespace ff::emc
