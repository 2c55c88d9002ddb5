// The geometry of the GPU's fast kernels for an upright detector, whose columns are parallel to z.
//
// In such a circular or helical scan, a column of voxels lands on one column of each view, and the
// rays of a detector column cross each plane of voxels along one line of z. Both do so at even
// steps. These evenly spaced samples are a *run*, and share most of their arithmetic. A *tile* is
// the runs of one thread block, and reads only a small *window* of each layer. Layers and their
// axes (a, b) are as in ray_views.hpp.
#pragma once

#include "kernels/tomo/ray/ray_casting.hpp"
#include "kernels/tomo/ray/voxel_gathering.hpp"

namespace ff::tomo::upright {

constexpr int run_length = 64;
constexpr int run_segment = 16;  ///< a shorter run is padded to a multiple of this

/// A tile of voxels has these sides. One of rays has as many runs, as columns in up to 8 views.
constexpr int gather_width = 32;
constexpr int gather_height = 16;
constexpr int tile_runs = gather_width * gather_height;
constexpr int most_cast_views = 8;

/// Sample k lies at (a, b + k per_b) in a layer.
struct Run {
  float a;
  float b;
  float per_b;
  float weight;
};

/// The rectangle of a layer that a tile reads, from (a, b) on. `a` and the width are multiples of
/// 4, for 16-byte copies.
struct Window {
  static constexpr int most_lines = 255;

  int a;
  int b;
  int width;
  int height;
  int pitch;  ///< between its lines in shared memory

  [[nodiscard]] FF_HD bool fits(Index values) const {
    return height <= most_lines && width <= pitch && Index{pitch} * height <= values;
  }
};

/// The bounding box of some runs.
class Cover {
 public:
  FF_HD void add(const Run& run, int samples) {
    const float last = run.b + static_cast<float>(samples - 1) * run.per_b;
    low_[0] = std::fmin(low_[0], run.a);
    high_[0] = std::fmax(high_[0], run.a);
    low_[1] = std::fmin(low_[1], std::fmin(run.b, last));
    high_[1] = std::fmax(high_[1], std::fmax(run.b, last));
  }

  /// The window that holds the runs, whose positions are relative to (a, b). Its pitch is padded to
  /// +-`turn` modulo the 32 banks of shared memory.
  [[nodiscard]] FF_HD Window window(int a, int b, int turn) const {
    constexpr float rounding = 1.0F / 64;
    const auto floor_of = [](float place) {
      return static_cast<int>(std::floor(limited(place, -0x1p24F, 0x1p24F)));
    };
    const int first = (a + floor_of(low_[0] - rounding)) & ~3;
    const int width = (a + floor_of(high_[0] + rounding) + 2 - first + 3) & ~3;
    const int top = floor_of(low_[1] - rounding);
    const int more = (turn - width) & 31;
    const int or_more = (-turn - width) & 31;
    return {first, b + top, width, floor_of(high_[1] + rounding) + 1 - top,
            width + (more < or_more ? more : or_more)};
  }

 private:
  float low_[2] = {INFINITY, INFINITY};
  float high_[2] = {-INFINITY, -INFINITY};
};

/// The rays of one column of a view, from a row on.
struct RayColumn {
  Fixed start[2];  ///< this and the next are as in Ray, for the first row
  Fixed step[2];
  float per_row;  ///< the step in b from one row's ray to the next, in layer 0
  float per_row_and_layer;

  RayColumn() = default;

  FF_HD RayColumn(const CastPass& pass, const RayView& view, int column, int row) {
    const Crossing first = crossing_of(pass, view, column, row);
    const Crossing next = crossing_of(pass, view, column, row + 1);
    for (int place = 0; place < 2; ++place) {
      start[place] = to_fixed(first.start[place]);
      step[place] = to_fixed(first.step[place]);
    }
    per_row = static_cast<float>(next.start[1] - first.start[1]);
    per_row_and_layer = static_cast<float>(next.step[1] - first.step[1]);
  }

  /// The run in that layer, with positions relative to (a, b).
  [[nodiscard]] FF_HD Run run(int layer, int a, int b) const {
    return {to_float(start[0] + layer * step[0] - (Fixed{a} << 32)),
            to_float(start[1] + layer * step[1] - (Fixed{b} << 32)),
            per_row + static_cast<float>(layer) * per_row_and_layer, 1};
  }
};

/// The window of a tile of rays. `edges` are the tile's first and last column in each view. A
/// warp's lanes spread along a, so a pitch that is a multiple of 32 avoids bank conflicts between
/// lines.
FF_HD inline Window window_of(const RayColumn* edges, int count, int layer, int samples) {
  const int a = whole_part(edges->start[0] + layer * edges->step[0]);
  const int b = whole_part(edges->start[1] + layer * edges->step[1]);
  Cover cover;
  for (int i = 0; i < count; ++i) cover.add(edges[i].run(layer, a, b), samples);
  return cover.window(a, b, 0);
}

/// The run of the column of voxels at (x, y) of a tile, with positions relative to Landing::whole.
FF_HD inline Run run_of(const VoxelDriven& view, float x, float y) {
  float magnification = 0;
  const Spot spot = view.landing.spot_of(x, y, 0, magnification);
  return {spot.offset[0], spot.offset[1], view.landing.row.z * magnification,
          view.weight * magnification * magnification};
}

/// The window of a tile's columns from (0, 0) to (x, y). A warp's 8 x 4 columns land on a few lines
/// of it, and a pitch of 12 or 20 modulo 32 gives them the fewest bank conflicts.
FF_HD inline Window window_of(const VoxelDriven& view, float x, float y, int samples) {
  Cover cover;
  for (int corner = 0; corner < 4; ++corner)
    cover.add(run_of(view, corner % 2 == 0 ? 0 : x, corner < 2 ? 0 : y), samples);
  return cover.window(static_cast<int>(view.landing.whole[0]),
                      static_cast<int>(view.landing.whole[1]), 12);
}

/// A view, for the transpose of the forward projection.
///
/// The rays of a detector column cross a column of voxels' plane along a line of z, some t voxels
/// beside it, and have the weight 1 - |t| there. That line lands on the detector column as a run.
/// Each voxel takes the rows around its sample, under a tent that ends at its neighbours' samples.
struct Passing {
  /// Its windows all have one pitch, so that a tent's texels lie at constant offsets.
  static constexpr int pitch = 108;
  static constexpr double widest_tent = 3.9;  ///< in lines, on each side

  Landing landing;
  float column;  ///< this and the next two: the change of the landing's forms with t
  float row;
  float depth;
  int reach;  ///< tents end within the texels this many lines from a sample's: 0, 1 or 3

  Passing() = default;

  /// For a tile whose last column of voxels is at (x, y).
  FF_HD Passing(const GatherPass& pass, int view, const double (&corner)[3], float x, float y)
      : landing(pass, pass.maps[view], corner) {
    const bool along_x = pass.views[view].main == 1;
    column = along_x ? landing.column.x : landing.column.y;
    row = along_x ? landing.row.x : landing.row.y;
    depth = along_x ? landing.depth.x : landing.depth.y;
    float widest = 0;
    for (int number = 0; number < 4; ++number)
      widest = std::fmax(widest, std::fabs(beyond_corner(number, x, y).per_b));
    reach = widest <= 1 ? 0 : (widest <= 2 ? 1 : 3);
  }

  /// As for VoxelDriven, but a voxel wider on each side, and with the tents' lines.
  [[nodiscard]] FF_HD Window window(float x, float y, int samples) const {
    Cover cover;
    for (int number = 0; number < 4; ++number) cover.add(beyond_corner(number, x, y), samples);
    Window window =
        cover.window(static_cast<int>(landing.whole[0]), static_cast<int>(landing.whole[1]), 12);
    window.b -= reach;
    window.height += 2 * reach;
    window.pitch = pitch;
    return window;
  }

  /// The rays' length between two planes, for a pixel of the block.
  FF_HD static float pixel_weight(const GatherPass& pass, int a, int b, int layer) {
    return pass.views[pass.block.first[2] + layer].step_length(
        pass.block.first[0] + a + static_cast<double>(pass.pixel_offset[0]),
        pass.block.first[1] + b + static_cast<double>(pass.pixel_offset[1]));
  }

 private:
  [[nodiscard]] FF_HD Run beyond_corner(int number, float x, float y) const {
    float magnification = 0;
    const Spot spot =
        landing.spot_of(number % 2 == 0 ? -1 : x + 1, number < 2 ? -1 : y + 1, 0, magnification);
    return {spot.offset[0], spot.offset[1], landing.row.z * magnification, 0};
  }
};

}  // namespace ff::tomo::upright
