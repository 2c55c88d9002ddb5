#include "src/tomo/decomposition.hpp"

#include <optional>

#include "src/tomo/geometry/about_z.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"

namespace ff::tomo {
namespace {

/// Thinner slabs leave the kernels' vectors partly empty.
constexpr Index least_slab = 16;

/// Thinner pieces would be padded too much.
constexpr Index least_piece = 4;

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

/// Divides the rows evenly among the slabs, in the order in which their shadows lie.
void assign_rows(Shares& shares, Range rows) {
  const auto middle = [](const Share& share) { return share.shadow.begin + share.shadow.end; };
  const auto is_lit = [](const Share& share) { return !share.shadow.empty(); };
  const auto first = std::ranges::find_if(shares, is_lit);
  const bool reversed =
      first != shares.end() &&
      middle(*first) > middle(*std::find_if(shares.rbegin(), shares.rend(), is_lit));
  const auto slabs = static_cast<int>(shares.size());
  for (int slab = 0; slab < slabs; ++slab)
    shares[slab].rows = shares[slab].new_rows =
        share_of(rows, slabs, reversed ? slabs - 1 - slab : slab);
}

std::vector<Share> slab_shares(const Geometry& geometry, Task task, int slabs, Range slices) {
  const bool adds_up = slabs_add_up(geometry, task);
  const bool banded = adds_up && task == Task::iterate && slabs > 1;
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
    share.partial = adds_up && task == Task::project;
    share.banded = banded;
    if (banded) {
      share.shadow = share.slices.empty() ? Range{} : rows_of(share.slices);
    } else if (adds_up) {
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
  if (banded) assign_rows(shares, rows);
  return shares;
}

}  // namespace

Range rows_touching(const Geometry& geometry, Range slices) {
  if (slices.empty()) return {};
  return is_about_z(geometry) ? RowMap(geometry).rows_touching(slices)
                              : rows_in_shadow(geometry, slices, {0, std::ssize(geometry.views)});
}

Shares column_of(const Shares& shares, GridShape grid, int column) {
  Shares slabs;
  slabs.reserve(grid.rows);
  for (int slab = 0; slab < grid.rows; ++slab)
    slabs.push_back(shares.at(slab * grid.columns + column));
  return slabs;
}

std::vector<Range> slices_of(const Shares& shares) {
  std::vector<Range> slices(shares.size());
  std::ranges::transform(shares, slices.begin(), &Share::slices);
  return slices;
}

bool is_separable(const Geometry& geometry) {
  return is_about_z(geometry) && RowMap(geometry).aligned();
}

std::vector<GridShape> grids_for(const Geometry& geometry, Task task, Split split, int ranks) {
  if (split == Split::angles) return {{1, ranks}};
  if (split == Split::slabs) return {{ranks, 1}};
  std::vector<GridShape> grids = grids_of(ranks);
  const int least = fastest_slab_count(geometry, task, ranks);
  std::erase_if(grids, [&](GridShape grid) { return grid.rows < least; });
  return grids;
}

Shares decompose(const Geometry& geometry, Task task, GridShape grid, Pass pass) {
  Shares shares;
  const bool in_pieces = task == Task::iterate && grid.columns > 1 &&
                         pass.slices.size() / grid.rows >= least_piece * grid.columns;
  for (Share share : slab_shares(geometry, task, grid.rows, pass.slices)) {
    const Range slab = share.slices;
    const Index length = padded_slices(slab, grid.columns) / grid.columns;
    const auto start_of = [&](int part) { return std::min(slab.begin + part * length, slab.end); };
    share.in_pieces = in_pieces;
    for (int part = 0; part < grid.columns; ++part) {
      share.piece = in_pieces ? Range{start_of(part), start_of(part + 1)} : slab;
      share.views = share_of(pass.views, grid.columns, part);
      shares.push_back(share);
    }
  }
  return shares;
}

}  // namespace ff::tomo
