#include "src/tomo/step_model.hpp"

#include "comm/link_model.hpp"
#include "kernels/core/boxes.hpp"
#include "src/tomo/bands.hpp"
#include "src/tomo/geometry/about_z.hpp"

namespace ff::tomo {
namespace {

/// Of both projections of a chunk. The rates are those of the benchmarks T1 and T2.
double computing_seconds(const Geometry& geometry, bool about_z, const Chunk& chunk, Index slices,
                         BackProjection back) {
  const auto plane = static_cast<double>(geometry.volume[1] * geometry.volume[2]);
  const auto views = static_cast<double>(chunk.views.size());
  const auto filled = [&](Index multiple) {
    return static_cast<double>(ceil_div(slices, multiple) * multiple);
  };
  if (about_z) return plane * filled(16) * (views + 25) * 1.65e-13;
  // The runs of samples that cross a slab's faces are partly wasted. Along a helix the rays miss
  // most of a tall slab.
  const double samples =
      std::min(plane * (filled(16) + 16),
               0.55 * static_cast<double>(chunk.band.size() * geometry.columns) * std::sqrt(plane));
  const double staging = 4 * plane * static_cast<double>(slices) * 1.5e-12;
  const double last_wave = 1e-6 * std::sqrt(plane);
  return views * samples * (back == BackProjection::matched ? 2.55e-12 : 1.45e-12) + staging +
         last_wave;
}

}  // namespace

StepTime modelled_step(const Geometry& geometry, const Shares& shares, GridShape grid,
                       BackProjection back) {
  const bool about_z = is_about_z(geometry);
  const Link within_slab = link_among(grid.columns, grid.rows * grid.columns);
  const Link between_slabs = link_among(grid.rows * grid.columns, grid.rows * grid.columns);
  StepTime slowest;
  for (int column = 0; column < grid.columns; ++column) {
    const Shares slabs = column_of(shares, grid, column);
    const Range views = slabs[0].views;
    const bool banded = slabs[0].banded;
    const Bands bands(
        geometry, slices_of(slabs), views,
        banded ? views_per_chunk(geometry, views.size()) : std::max<Index>(views.size(), 1));
    // The slabs keep in step. Each round's rows travel once in each direction, while the next
    // computes.
    StepTime own;
    double under_way = 0;
    for (Index round = 0; round < bands.rounds(); ++round) {
      double computing = 0;
      Index lines = 0;
      for (std::size_t slab = 0; slab < slabs.size(); ++slab) {
        const Chunk chunk = bands.in_round(slab, round);
        if (chunk.views.empty()) continue;
        computing = std::max(computing, computing_seconds(geometry, about_z, chunk,
                                                          slabs[slab].slices.size(), back));
        lines = std::max(lines, chunk.lines_in(chunk.band) - chunk.lines_in(slabs[slab].rows));
      }
      own.computing += computing;
      own.waiting += std::max(under_way - computing, 0.0);
      under_way =
          banded ? 2 * between_slabs.seconds(lines * geometry.columns * Index{sizeof(float)}) : 0;
    }
    own.waiting += under_way;
    if (own.total() > slowest.total()) slowest = own;
  }
  const Index slab_bytes = volume_of(volume_box(geometry, shares[0])) * 4;
  if (grid.columns > 1)
    slowest.waiting += 2 * within_slab.seconds(slab_bytes - slab_bytes / grid.columns);
  return slowest;
}

}  // namespace ff::tomo
