#include "kernels/tomo/ray/upright_plan.hpp"

#include "kernels/tomo/ray/upright.hpp"

namespace ff::tomo::upright {
namespace {

/// How far a run's last sample may lie from its true position, in pixels or voxels. Rounding the
/// weights moves a sample by up to twice that.
constexpr double most_drift = 2.5e-4;

/// Whether tiles are faster than textures. They sample about twice as fast, but waste time on
/// padding and on a partly filled last wave of blocks. Textures do not fill a GPU on small scans
/// either, so tiles are chosen if 40 % of their time goes to samples that are needed. For the
/// transpose, whose textures are far slower, a smaller share does.
bool worth_tiles(Index runs, Index length, Index tiles, TileRoom room, double share = 0.4) {
  const Index waves = ceil_div(tiles * ceil_div(length, run_length), room.tiles_at_once);
  const double filled = static_cast<double>(ceil_div(length, run_segment) * run_segment) /
                        static_cast<double>(ceil_div(length, run_length));
  constexpr double fixed_samples = 12;  // a tile's overhead per layer, in samples
  return static_cast<double>(runs * length) >
         share * static_cast<double>(waves * room.tiles_at_once * tile_runs) *
             (filled + fixed_samples);
}

/// A CastPass whose positions are those of the whole volume.
CastPass whole_cast(const RayGeometry& geometry, int main) {
  CastPass pass{};
  pass.first_row = static_cast<int>(geometry.rows.begin);
  pass.planes = static_cast<int>(geometry.volume[2 - main]);
  return pass;
}

/// Whether each column's rays form a run to within most_drift. It checks the corners of the
/// detector, in the outermost layers.
bool casts_runs(const RayGeometry& geometry, const RayView& view) {
  const CastPass pass = whole_cast(geometry, view.main);
  for (const int column : {-1, static_cast<int>(geometry.columns)}) {
    for (const int row : {-1, static_cast<int>(geometry.rows.size())}) {
      if (view.direction_at(2, column, pass.first_row + row) < 0.1) return false;
      const std::array rays{crossing_of(pass, view, column, row),
                            crossing_of(pass, view, column, row + 1),
                            crossing_of(pass, view, column, row + run_length)};
      for (const int layer : {0, pass.planes}) {
        const auto at = [&](std::size_t ray, int place) {
          return rays[ray].start[place] + layer * rays[ray].step[place];
        };
        const double drift = std::hypot(at(2, 0) - at(0, 0),
                                        at(2, 1) - at(0, 1) - run_length * (at(1, 1) - at(0, 1)));
        const bool runs = drift < most_drift && std::hypot(at(0, 0), at(0, 1)) < 0x1p24;
        if (!runs) return false;
      }
    }
  }
  return true;
}

/// The texels in the window of these views, or nothing unless it fits in shared memory with some to
/// spare. It takes the tile in the detector's middle, in the outermost layers.
std::optional<Index> shared_window(const RayGeometry& geometry, const std::vector<int>& numbers,
                                   int columns, TileRoom room) {
  const CastPass pass = whole_cast(geometry, geometry.views[numbers.front()].main);
  const auto column = static_cast<int>(geometry.columns - columns) / 2;
  const auto row = static_cast<int>(geometry.rows.size() - run_length) / 2;
  std::vector<RayColumn> edges;
  for (const int number : numbers) {
    edges.emplace_back(pass, geometry.views[number], column, row);
    edges.emplace_back(pass, geometry.views[number], column + columns - 1, row);
  }
  Index texels = 0;
  for (const int layer : {0, pass.planes}) {
    const Window window =
        window_of(edges.data(), static_cast<int>(edges.size()), layer, run_length);
    if (!window.fits(room.window_values * 7 / 8)) return {};
    texels += Index{window.width} * window.height / 2;
  }
  return texels;
}

struct Grouping {
  CastGroups groups;
  Index tiles = 0;  ///< of one band of rows
  Index cost = 0;   ///< of their layers, in samples
};

std::optional<Grouping> group_by(int views, const RayGeometry& geometry, TileRoom room) {
  const int columns = tile_runs / views;
  const Index across = ceil_div(geometry.columns, columns);
  Grouping all{{views}};
  for (int next = 0; next < std::ssize(geometry.views);) {
    const int main = geometry.views[next].main;
    std::vector<int> group{next++};
    std::optional<Index> texels = shared_window(geometry, group, columns, room);
    if (!texels) return {};
    for (; next < std::ssize(geometry.views) && std::ssize(group) < views &&
           geometry.views[next].main == main;
         ++next) {
      group.push_back(next);
      const std::optional<Index> more = shared_window(geometry, group, columns, room);
      if (!more) {
        group.pop_back();
        break;
      }
      texels = more;
    }
    group.resize(views, -1);
    std::ranges::copy(group, std::back_inserter(all.groups.numbers[main]));
    all.tiles += across;
    all.cost += across * (Index{tile_runs} * run_length + *texels / 2);
  }
  return all;
}

std::optional<CastGroups> group_views(const RayGeometry& geometry, TileRoom room) {
  if (!std::ranges::all_of(geometry.views, std::bind_front(casts_runs, std::cref(geometry))))
    return {};
  std::optional<Grouping> best;
  for (int views = most_cast_views; views > 0; views /= 2) {
    std::optional<Grouping> other = group_by(views, geometry, room);
    // Wide tiles waste more on the rays that miss the volume, so they must gain clearly.
    if (other && (!best || other->cost < best->cost * 9 / 10)) best = std::move(other);
  }
  if (!best || !worth_tiles(std::ssize(geometry.views) * geometry.columns, geometry.rows.size(),
                            best->tiles, room))
    return {};
  return best->groups;
}

bool worth_voxel_tiles(const RayGeometry& geometry, TileRoom room, double share) {
  return worth_tiles(
      geometry.volume[1] * geometry.volume[2], geometry.slices.size(),
      ceil_div(geometry.volume[2], gather_width) * ceil_div(geometry.volume[1], gather_height),
      room, share);
}

/// Calls visit(a view's map, the depth there) at the volume's corners. Returns false as soon as
/// that does, or where the columns of voxels do not land as runs in a window that fits.
template <class Visit>
bool lands_as_runs(const RayGeometry& geometry, TileRoom room, Visit visit) {
  const auto nx = static_cast<double>(geometry.volume[2]);
  const auto ny = static_cast<double>(geometry.volume[1]);
  const auto reach = static_cast<double>(geometry.columns + geometry.rows.end);
  const auto z = static_cast<double>(geometry.slices.begin + geometry.slices.end - run_length) / 2;
  GatherPass pass{};
  pass.maps = geometry.maps.data();
  pass.views = geometry.views.data();
  for (int number = 0; number < std::ssize(geometry.maps); ++number) {
    const DetectorMap& map = geometry.maps[number];
    for (int corner = 0; corner < 4; ++corner) {
      const double depth = map.depth.at(corner % 2 == 0 ? -1 : nx, corner < 2 ? -1 : ny, z);
      const double drift = run_length * (std::abs(map.column.z) + reach * std::abs(map.depth.z));
      if (!(drift < most_drift * depth) || !visit(map, depth)) return false;
    }
    const Window middle = window_of(VoxelDriven(pass, number, {nx / 2, ny / 2, z}),
                                    gather_width - 1, gather_height - 1, run_length);
    if (!middle.fits(room.window_values * 2 / 3)) return false;
    if (geometry.matched && (middle.width > Passing::pitch * 7 / 8 ||
                             Index{middle.height} * Passing::pitch > room.window_values * 7 / 8))
      return false;
  }
  return true;
}

/// Plan::gather_weight, or nothing if tiles cannot back-project this scan or would be slower.
std::optional<float> bound_weights(const RayGeometry& geometry, TileRoom room) {
  double least = HUGE_VAL;
  double most = 0;
  const auto note = [&](const DetectorMap& map, double depth) {
    least = std::min(least, map.weight / (depth * depth));
    most = std::max(most, map.weight / (depth * depth));
    return true;
  };
  if (!worth_voxel_tiles(geometry, room, 0.4) || !lands_as_runs(geometry, room, note)) return {};
  // Weights are float16, so they must span a narrow range to keep their precision.
  const bool alike = least > 0x1p-8 * most && most > 0x1p-100 && most < 0x1p100;
  if (!alike) return {};
  return std::exp2(std::ceil(std::log2(most)));
}

/// Plan::step_length, likewise.
std::optional<float> bound_steps(const RayGeometry& geometry, TileRoom room) {
  // A tent's weights lose precision in float16 as it gets narrower.
  constexpr double least_rows = 0.45;
  const auto suits = [](const DetectorMap& map, double depth) {
    return std::abs(map.row.z) > least_rows * depth &&
           std::abs(map.row.z) < Passing::widest_tent * depth;
  };
  if (!worth_voxel_tiles(geometry, room, 0.1) || !lands_as_runs(geometry, room, suits)) return {};
  float longest = 0;
  for (const RayView& view : geometry.views) {
    if (view.main == 2 || !casts_runs(geometry, view)) return {};
    for (const Index column : {Index{-1}, geometry.columns}) {
      for (const Index row : {geometry.rows.begin - 1, geometry.rows.end})
        longest = std::max(longest,
                           view.step_length(static_cast<double>(column), static_cast<double>(row)));
    }
  }
  return std::exp2(std::ceil(std::log2(longest)));
}

}  // namespace

Plan plan_tiles(const RayGeometry& geometry, TileRoom room) {
  if (geometry.field.given() || geometry.views.empty() || geometry.rows.empty() ||
      geometry.slices.empty()) {
    return {};
  }
  if (geometry.matched) return {group_views(geometry, room), {}, bound_steps(geometry, room)};
  return {group_views(geometry, room), bound_weights(geometry, room), {}};
}

}  // namespace ff::tomo::upright
