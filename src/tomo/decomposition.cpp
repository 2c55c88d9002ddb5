#include "src/tomo/decomposition.hpp"

#include <optional>

#include "src/tomo/geometry/about_z.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"

namespace ff::tomo {
namespace {

/// Thinner slabs leave the kernels' vectors partly empty.
constexpr Index least_slab = 16;

/// Whether slabs project onto the same rows, so that their projections must be summed.
bool slabs_add_up(const Geometry& geometry, Task task) {
  return task == Task::project ? !is_about_z(geometry)
                               : task == Task::iterate && !is_separable(geometry);
}

int fastest_slab_count(const Geometry& geometry, Task task, int ranks) {
  if (!is_about_z(geometry) || slabs_add_up(geometry, task)) return 1;
  const Index planes = task == Task::project ? geometry.rows : geometry.volume[0];
  int slabs = ranks;
  while (slabs > 1 && (ranks % slabs != 0 || planes / slabs < least_slab)) --slabs;
  return slabs;
}

/// The part of `rows` that is not in `earlier`, which can only overlap one end of it.
Range rows_beyond(Range earlier, Range rows) {
  if (earlier.begin <= rows.begin) return {std::clamp(earlier.end, rows.begin, rows.end), rows.end};
  return {rows.begin, std::min(rows.end, earlier.begin)};
}

std::vector<Share> slab_shares(const Geometry& geometry, Task task, int slabs, Range slices) {
  const bool partial = slabs_add_up(geometry, task);
  // Finding rows takes a walk through all views, and a plan asks for thousands of slabs.
  const std::optional<RowMap> map =
      is_about_z(geometry) ? std::optional(RowMap(geometry)) : std::nullopt;
  const auto rows_of = [&](Range some) {
    return map ? map->rows_touching(some) : rows_touching(geometry, some);
  };
  const Range rows = task == Task::project ? Range{0, geometry.rows} : rows_of(slices);
  std::vector<Share> shares(slabs, {{}, rows, slices});
  for (int slab = 0; slab < slabs; ++slab) {
    Share& share = shares[slab];
    share.slices = share_of(slices, slabs, slab);
    share.partial = partial;
    if (partial) {
      if (slab > 0) share.new_rows = {rows.begin, rows.begin};
    } else if (task == Task::project) {
      share.rows = share.new_rows = share_of(rows, slabs, slab);
      share.slices = map->slices_touching(share.rows);
    } else if (share.slices.empty()) {
      share.rows = share.new_rows = {};
    } else {
      share.rows = slabs == 1 ? rows : rows_of(share.slices);
      share.new_rows = rows_beyond(rows_of({0, share.slices.begin}), share.rows);
    }
  }
  return shares;
}

}  // namespace

Range rows_touching(const Geometry& geometry, Range slices) {
  if (slices.empty()) return {};
  return is_about_z(geometry) ? RowMap(geometry).rows_touching(slices)
                              : rows_in_shadow(geometry, slices);
}

bool is_separable(const Geometry& geometry) {
  return is_about_z(geometry) && RowMap(geometry).aligned();
}

std::vector<GridShape> grids_for(const Geometry& geometry, Task task, Split split, int ranks) {
  if (task == Task::couple && split == Split::slabs && ranks > 1) {
    throw InputError(
        "--split slabs cuts the slices apart, and total variation ties them together.\nUse --split "
        "angles.");
  }
  if (task == Task::couple || split == Split::angles) return {{1, ranks}};
  if (split == Split::slabs) return {{ranks, 1}};
  std::vector<GridShape> grids;
  for (int slabs = fastest_slab_count(geometry, task, ranks); slabs <= ranks; ++slabs) {
    if (ranks % slabs == 0) grids.push_back({slabs, ranks / slabs});
  }
  return grids;
}

Decomposition::Decomposition(const Geometry& geometry, Task task, GridShape grid, Pass pass)
    : grid_(grid) {
  for (Share share : slab_shares(geometry, task, grid.rows, pass.slices)) {
    for (int part = 0; part < grid.columns; ++part) {
      share.views = share_of(pass.views, grid.columns, part);
      shares_.push_back(share);
    }
  }
}

Decomposition::Decomposition(const Geometry& geometry, Task task, Split split, int ranks)
    : Decomposition(geometry, task, grids_for(geometry, task, split, ranks)[0],
                    {{0, std::ssize(geometry.views)}, {0, geometry.volume[0]}}) {}

}  // namespace ff::tomo
