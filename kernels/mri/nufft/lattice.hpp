// Gridding for Cartesian samples, each of which lies on one cell.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/mri/nufft/gridding.hpp"

namespace ff::nufft {

/// As plan_gridding, for a Grid::lattice. A sample belongs to its nearest cell.
std::unique_ptr<Gridding> plan_lattice(const Grid& grid, const View<const KPoint>& trajectory);

namespace loops {

struct FindCell {
  const KPoint* trajectory;
  Sides image;  ///< z, y, x
  std::uint64_t* cells;
  std::uint32_t* samples;

  FF_HD static Index along(double k, int side) {
    return static_cast<Index>(std::rint((k - std::floor(k)) * side)) % side;
  }

  FF_HD void operator()(Index i) const {
    const KPoint k = trajectory[i];
    samples[i] = static_cast<std::uint32_t>(i);
    cells[i] = (along(k.z, image.slow) * image.middle + along(k.y, image.middle)) * image.fast +
               along(k.x, image.fast);
  }
};

/// The samples in the order of their cells.
struct SortedSamples {
  const std::uint64_t* cells;
  const std::uint32_t* samples;
  Index count;
  Index coils;
  Index cell_values;
};

struct ReadCell {
  SortedSamples sorted;
  const Cx* grid;
  const float* weights;
  Cx* samples;
  FF_HD void operator()(Index i) const {
    const Cx* const cell = grid + sorted.cells[i] * sorted.cell_values;
    const Index sample = sorted.samples[i];
    for (Index coil = 0; coil < sorted.coils; ++coil) {
      Cx& result = samples[coil * sorted.count + sample];
      result = weights == nullptr ? cell[coil] : result + weights[sample] * cell[coil];
    }
  }
};

/// The first sample of a cell sums all of them, so no two threads write to one cell.
struct WriteCell {
  SortedSamples sorted;
  const Cx* samples;
  const float* weights;
  Cx* grid;
  FF_HD void operator()(Index first) const {
    const std::uint64_t cell = sorted.cells[first];
    if (first > 0 && sorted.cells[first - 1] == cell) return;
    for (Index coil = 0; coil < sorted.coils; ++coil) {
      Cx sum{};
      for (Index i = first; i < sorted.count && sorted.cells[i] == cell; ++i) {
        const Index sample = sorted.samples[i];
        sum += (weights == nullptr ? 1 : weights[sample]) * samples[coil * sorted.count + sample];
      }
      grid[cell * sorted.cell_values + coil] = sum;
    }
  }
};

}  // namespace loops
}  // namespace ff::nufft
