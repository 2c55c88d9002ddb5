#include "kernels/tomo/ray/upright_plan.hpp"

#include "kernels/tomo/ray/upright.hpp"

namespace ff::tomo::upright {
namespace {

/// Which kernels can follow some runs.
enum class Course : std::uint8_t { upright, tilted, other };

/// The kernels that can follow all of a scan's runs.
class Courses {
 public:
  void add(const Run& run) {
    // How far an upright run's last sample may lie from its true position, in pixels or voxels.
    // Rounding the weights moves a sample by up to twice that.
    constexpr double most_drift = 2.5e-4;
    // The same for a tilted segment, whose error on white noise then reaches that of textures.
    constexpr double most_curving = 1.8e-3;
    // A tilted segment spans under 64 lines.
    constexpr double longest_step = 3.9;
    const double step = std::abs(run.per_b);
    const double curving = step * std::abs(run.bend);
    upright_ = upright_ && run_length * std::hypot(run.per_a, run_length * curving) < most_drift;
    // Steeper runs would have large windows, and conflicts between the banks of shared memory.
    tilted_ = tilted_ && std::abs(run.per_a) < step / 4 && step < longest_step &&
              curving * (run_segment - 1) * (run_segment - 2) / 6 < most_curving;
  }

  [[nodiscard]] Course best() const {
    if (upright_) return Course::upright;
    return tilted_ ? Course::tilted : Course::other;
  }

 private:
  bool upright_ = true;
  bool tilted_ = true;
};

/// The share of their time that tiles must give to samples that are needed. Upright ones sample
/// about twice as fast as textures, which do not fill a GPU on small scans either.
double least_share(Course course) {
  return course == Course::upright ? 0.4 : 0.55;
}

/// Whether tiles are faster than textures. They waste time on padding and on a partly filled last
/// wave of blocks.
bool worth_tiles(Index runs, Index length, Index tiles, TileRoom room, double share) {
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

/// Of the columns' rays. It checks the corners of the detector, in the outermost layers.
Course cast_course(const RayGeometry& geometry) {
  Courses courses;
  for (const RayView& view : geometry.views) {
    const CastPass pass = whole_cast(geometry, view.main);
    for (const int column : {-1, static_cast<int>(geometry.columns)}) {
      for (const int row : {-1, static_cast<int>(geometry.rows.size())}) {
        if (view.direction_at(2, column, pass.first_row + row) < 0.1) return Course::other;
        const Crossing ray = crossing_of(pass, view, column, row);
        for (const int layer : {0, pass.planes}) {
          const bool is_near = std::hypot(ray.start[0] + layer * ray.step[0],
                                          ray.start[1] + layer * ray.step[1]) < 0x1p24;
          if (!is_near) return Course::other;
          courses.add(RayColumn(pass, view, column, row).run(layer, 0, 0));
        }
      }
    }
  }
  return courses.best();
}

/// The texels in the window of these views, or nothing unless it fits in shared memory with some to
/// spare. It takes the tile in the detector's middle, in the outermost layers.
std::optional<Index> shared_window(const RayGeometry& geometry, const std::vector<int>& numbers,
                                   int columns, Course course, TileRoom room) {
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
    const Window window = window_of(edges.data(), static_cast<int>(edges.size()), layer, run_length,
                                    course == Course::tilted);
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

std::optional<Grouping> group_by(int views, const RayGeometry& geometry, Course course,
                                 TileRoom room) {
  const int columns = tile_runs / views;
  const Index across = ceil_div(geometry.columns, columns);
  Grouping all{{views}};
  for (int next = 0; next < std::ssize(geometry.views);) {
    const int main = geometry.views[next].main;
    std::vector<int> group{next++};
    std::optional<Index> texels = shared_window(geometry, group, columns, course, room);
    if (!texels) return {};
    for (; next < std::ssize(geometry.views) && std::ssize(group) < views &&
           geometry.views[next].main == main;
         ++next) {
      group.push_back(next);
      const std::optional<Index> more = shared_window(geometry, group, columns, course, room);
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

std::optional<CastGroups> group_views(const RayGeometry& geometry, Course course, TileRoom room) {
  if (course == Course::other) return {};
  std::optional<Grouping> best;
  for (int views = most_cast_views; views > 0; views /= 2) {
    std::optional<Grouping> other = group_by(views, geometry, course, room);
    // Wide tiles waste more on the rays that miss the volume, so they must gain clearly.
    if (other && (!best || other->cost < best->cost * 9 / 10)) best = std::move(other);
  }
  if (!best || !worth_tiles(std::ssize(geometry.views) * geometry.columns, geometry.rows.size(),
                            best->tiles, room, least_share(course)))
    return {};
  return best->groups;
}

bool worth_voxel_tiles(const RayGeometry& geometry, TileRoom room, double share) {
  return worth_tiles(
      geometry.volume[1] * geometry.volume[2], geometry.slices.size(),
      ceil_div(geometry.volume[2], gather_width) * ceil_div(geometry.volume[1], gather_height),
      room, share);
}

/// How the columns of voxels land, at the volume's corners in all views.
struct Landings {
  Course course = Course::upright;  ///< `other` too if the usual window does not fit
  double least_weight = HUGE_VAL;
  double most_weight = 0;
  float least_step = HUGE_VALF;  ///< Run::per_b's magnitude
  float most_step = 0;
  float most_slant = 0;  ///< of a Passage
};

Landings landings_of(const RayGeometry& geometry, TileRoom room) {
  const auto nx = static_cast<double>(geometry.volume[2]);
  const auto ny = static_cast<double>(geometry.volume[1]);
  const auto top = static_cast<double>(geometry.slices.begin);
  const auto bottom = static_cast<double>(geometry.slices.end);
  GatherPass pass{};
  pass.maps = geometry.maps.data();
  pass.views = geometry.views.data();
  Landings all;
  Courses courses;
  for (int number = 0; number < std::ssize(geometry.maps); ++number) {
    for (int corner = 0; corner < 8; ++corner) {
      const Passing view(
          pass, number,
          {corner % 2 == 0 ? -1 : nx, corner % 4 < 2 ? -1 : ny, corner < 4 ? top : bottom});
      if (!(view.landing.depth.constant > 0)) return {Course::other};
      const Run run = run_of(view.landing, 0, 0);
      const double weight = double{geometry.maps[number].weight} * run.weight;
      courses.add(run);
      all = {courses.best(),
             std::min(all.least_weight, weight),
             std::max(all.most_weight, weight),
             std::min(all.least_step, std::abs(run.per_b)),
             std::max(all.most_step, std::abs(run.per_b)),
             std::max(all.most_slant, std::abs(view.slant_at(run.a)))};
    }
    const Window middle = window_of(
        Landing(pass, geometry.maps[number], {nx / 2, ny / 2, (top + bottom - run_length) / 2}),
        gather_width - 1, gather_height - 1, run_length);
    if (!middle.fits(room.window_values * 2 / 3)) return {Course::other};
    if (geometry.matched && (middle.width > Passing::pitch * 7 / 8 ||
                             Index{middle.height} * Passing::pitch > room.window_values * 7 / 8))
      return {Course::other};
  }
  return all;
}

/// Plan::gather_weight, or nothing if tiles cannot back-project this scan or would be slower.
std::optional<float> bound_weights(const RayGeometry& geometry, const Landings& landings,
                                   TileRoom room) {
  if (landings.course == Course::other ||
      !worth_voxel_tiles(geometry, room, least_share(landings.course)))
    return {};
  // Weights are float16, so they must span a narrow range to keep their precision.
  const double most = landings.most_weight;
  const bool alike = landings.least_weight > 0x1p-8 * most && most > 0x1p-100 && most < 0x1p100;
  if (!alike) return {};
  return std::exp2(std::ceil(std::log2(most)));
}

/// Plan::step_length, likewise. Its textures are far slower, so a small share of the time does.
std::optional<float> bound_steps(const RayGeometry& geometry, const Landings& landings,
                                 TileRoom room) {
  // A tent's weights lose precision in float16 as it gets narrower.
  constexpr double least_rows = 0.45;
  const bool suits = landings.course != Course::other && landings.least_step > least_rows &&
                     landings.most_step < Passing::widest_tent &&
                     landings.most_slant < Passing::most_slant;
  if (!suits || !worth_voxel_tiles(geometry, room, 0.1)) return {};
  float longest = 0;
  for (const RayView& view : geometry.views) {
    if (view.main == 2) return {};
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
  const Course casts = cast_course(geometry);
  Landings landings = landings_of(geometry, room);
  Plan plan{group_views(geometry, casts, room), {}, {}, casts == Course::tilted};
  if (geometry.matched) {
    landings.course = std::max(landings.course, casts);
    plan.step_length = bound_steps(geometry, landings, room);
  } else {
    plan.gather_weight = bound_weights(geometry, landings, room);
  }
  plan.gathers_tilted = landings.course == Course::tilted;
  return plan;
}

}  // namespace ff::tomo::upright
