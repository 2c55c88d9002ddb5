// The geometry of the GPU's fast kernels for an upright detector, whose columns are parallel to z.
//
// In such a circular or helical scan, a column of voxels lands on one column of each view, and the
// rays of a detector column cross each plane of voxels along one line of z. Both do so at even
// steps. These evenly spaced samples are a *run*, and share most of their arithmetic. A *tile* is
// the runs of one thread block, and reads only a small *window* of each layer. Layers and their
// axes (a, b) are as in ray_views.hpp.
//
// A detector that is *tilted* by a few degrees has runs too, which slant and are spaced not quite
// evenly. They take more arithmetic for each sample.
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

/// Sample k lies at (a, b) + (per_a, per_b) k / (1 + k bend) in a layer. In an upright run, per_a
/// and bend are 0.
struct Run {
  float a;
  float b;
  float per_a;
  float per_b;
  float bend;
  float weight;  ///< of sample 0

  [[nodiscard]] FF_HD float shrinking(float k) const { return Landing::inverse_of(1 + k * bend); }
};

/// The rectangle of a layer that a tile reads, from (a, b) on. `a` and the width are multiples of
/// 4, for 16-byte copies.
struct Window {
  static constexpr int most_lines = 255;
  static constexpr int box_lines = 8;  ///< it is copied in whole boxes of this many lines
  static constexpr int pitches = 16;   ///< how many a kind of tile has to choose from

  int a;
  int b;
  int width;
  int height;
  int pitch;  ///< between its lines in shared memory

  [[nodiscard]] FF_HD int boxes() const { return (height + box_lines - 1) / box_lines; }
  [[nodiscard]] FF_HD Index values() const { return Index{pitch} * boxes() * box_lines; }
  [[nodiscard]] FF_HD bool fits(Index room) const {
    return height <= most_lines && width <= pitch && values() <= room;
  }
};

/// The pitches of a kind of tile. They are chosen for the 32 banks of shared memory.
struct RayPitches {
  /// A warp's lanes spread along a, so multiples of 32 avoid conflicts between lines.
  FF_HD static constexpr int at(int number) { return 32 * (number + 1); }
  FF_HD static constexpr int number_for(int width) { return (width - 1) / 32; }

  /// A tilted run takes the pitch as one byte.
  FF_HD static constexpr int count(bool tilted) { return tilted ? 7 : Window::pitches; }
};

struct VoxelPitches {
  /// A warp's 8 x 4 columns land on a few lines. 12 or 20 modulo 32 gives the fewest conflicts.
  FF_HD static constexpr int at(int number) { return 16 * number + (number % 2 == 0 ? 12 : 4); }
  FF_HD static constexpr int number_for(int width) {
    return (width + 11) / 32 * 2 + ((width + 11) % 32 < 24 ? 0 : 1);
  }
  FF_HD static constexpr int count(bool) { return Window::pitches; }
};

/// The bounding box of some runs.
class Cover {
 public:
  FF_HD void add(const Run& run, int samples) {
    const auto last = static_cast<float>(samples - 1);
    const float steps = last * run.shrinking(last);
    include(0, run.a, run.a + steps * run.per_a);
    include(1, run.b, run.b + steps * run.per_b);
  }

  /// The window that holds the runs, whose positions are relative to (a, b).
  template <class Pitches>
  [[nodiscard]] FF_HD Window window(int a, int b, bool tilted) const {
    constexpr float rounding = 1.0F / 64;
    const auto floor_of = [](float place) {
      return static_cast<int>(std::floor(limited(place, -0x1p24F, 0x1p24F)));
    };
    const int first = (a + floor_of(low_[0] - rounding)) & ~3;
    const int width = (a + floor_of(high_[0] + rounding) + 2 - first + 3) & ~3;
    const int top = floor_of(low_[1] - rounding);
    const int number = Pitches::number_for(width);
    return {first, b + top, width, floor_of(high_[1] + rounding) + 1 - top,
            Pitches::at(number < Pitches::count(tilted) ? number : 0)};
  }

 private:
  FF_HD void include(int place, float one, float other) {
    low_[place] = std::fmin(low_[place], std::fmin(one, other));
    high_[place] = std::fmax(high_[place], std::fmax(one, other));
  }

  float low_[2] = {INFINITY, INFINITY};
  float high_[2] = {-INFINITY, -INFINITY};
};

/// The rays of one column of a view, from a row on.
struct RayColumn {
  float whole[2];  ///< this and the next: Ray::start for the first row, in two parts
  float rest[2];
  float step[2];
  float per_row[2];  ///< Run's per_a and per_b in layer 0
  float per_row_and_layer[2];
  float bend;

  RayColumn() = default;

  FF_HD RayColumn(const CastPass& pass, const RayView& view, int column, int row) {
    const Crossing first = crossing_of(pass, view, column, row);
    const Crossing next = crossing_of(pass, view, column, row + 1);
    const double growth =
        view.spread * view.v[2] / view.direction_at(2, column, pass.first_row + row);
    bend = static_cast<float>(growth);
    for (int place = 0; place < 2; ++place) {
      whole[place] = static_cast<float>(std::rint(first.start[place]));
      rest[place] = static_cast<float>(first.start[place] - whole[place]);
      step[place] = static_cast<float>(first.step[place]);
      per_row[place] = static_cast<float>((next.start[place] - first.start[place]) * (1 + growth));
      per_row_and_layer[place] =
          static_cast<float>((next.step[place] - first.step[place]) * (1 + growth));
    }
  }

  /// The run in that layer, with positions relative to (a, b). They are off by up to 1e-7 for each
  /// layer before it.
  [[nodiscard]] FF_HD Run run(int layer, int a, int b) const {
    const auto steps = static_cast<float>(layer);
    return {whole[0] - static_cast<float>(a) + rest[0] + steps * step[0],
            whole[1] - static_cast<float>(b) + rest[1] + steps * step[1],
            per_row[0] + steps * per_row_and_layer[0],
            per_row[1] + steps * per_row_and_layer[1],
            bend,
            1};
  }
};

/// The window of a tile of rays. `edges` are the tile's first and last column in each view.
FF_HD inline Window window_of(const RayColumn* edges, int count, int layer, int samples,
                              bool tilted) {
  const Run first = edges->run(layer, 0, 0);
  const auto a = static_cast<int>(first.a);
  const auto b = static_cast<int>(first.b);
  Cover cover;
  for (int i = 0; i < count; ++i) cover.add(edges[i].run(layer, a, b), samples);
  return cover.window<RayPitches>(a, b, tilted);
}

/// The run of the column of voxels at (x, y) of a tile, with positions relative to Landing::whole.
/// Its weight is the magnification squared.
FF_HD inline Run run_of(const Landing& landing, float x, float y) {
  float magnification = 0;
  const Spot spot = landing.spot_of(x, y, 0, magnification);
  return {spot.offset[0],
          spot.offset[1],
          (landing.column.z - spot.offset[0] * landing.depth.z) * magnification,
          (landing.row.z - spot.offset[1] * landing.depth.z) * magnification,
          landing.depth.z * magnification,
          magnification * magnification};
}

/// The run at one of the four corners of the columns from (0, 0) to (x, y), widened by a margin.
FF_HD inline Run corner_run(const Landing& landing, int corner, float x, float y, float margin) {
  return run_of(landing, corner % 2 == 0 ? -margin : x + margin, corner < 2 ? -margin : y + margin);
}

/// The window of those columns.
FF_HD inline Window window_of(const Landing& landing, float x, float y, int samples,
                              float margin = 0) {
  Cover cover;
  for (int corner = 0; corner < 4; ++corner)
    cover.add(corner_run(landing, corner, x, y, margin), samples);
  return cover.window<VoxelPitches>(static_cast<int>(landing.whole[0]),
                                    static_cast<int>(landing.whole[1]), false);
}

/// The rays of one detector column beside a column of voxels; see Passing. Sample k lands at (a, b
/// + k per_b), and the rays pass it at a distance of beside + k slant voxels.
struct Passage {
  float a;  ///< a whole number
  float b;
  float per_b;
  float beside;
  float slant;  ///< 0 for an upright detector
};

/// A view, for the transpose of the forward projection.
///
/// The rays of a detector column cross a column of voxels' plane along a line, some t voxels beside
/// it, and have the weight 1 - |t| there. That line lands on the detector column as a run. Each
/// voxel takes the rows around its sample, under a tent that ends at its neighbours' samples.
struct Passing {
  /// Its windows all have one pitch, so that a tent's texels lie at constant offsets.
  static constexpr int pitch = 108;
  static constexpr double widest_tent = 3.9;  ///< in lines, on each side
  static constexpr float most_slant = 1.0F / 12;

  Landing landing;
  float column;  ///< this and the next two: the change of the landing's forms with t
  float row;
  float depth;
  int reach;  ///< tents end within the texels this many lines from a sample's: 0, 1 or 3

  Passing() = default;

  FF_HD Passing(const GatherPass& pass, int view, const double (&corner)[3])
      : landing(pass, pass.maps[view], corner), reach(0) {
    const bool along_x = pass.views[view].main == 1;
    column = along_x ? landing.column.x : landing.column.y;
    row = along_x ? landing.row.x : landing.row.y;
    depth = along_x ? landing.depth.x : landing.depth.y;
  }

  /// Sets the reach for a tile whose last column of voxels is at (x, y), and returns its window. A
  /// line that slants may start a segment further than one voxel away.
  FF_HD Window fit(float x, float y, int samples, bool tilted) {
    const float margin = tilted ? 1 + (run_segment + 2) * most_slant : 1;
    float widest = 0;
    for (int corner = 0; corner < 4; ++corner)
      widest = std::fmax(widest, std::fabs(corner_run(landing, corner, x, y, margin).per_b));
    if (tilted) widest *= 1 + 2 * most_slant * most_slant;
    reach = widest <= 1 ? 0 : (widest <= 2 ? 1 : 3);
    Window window = window_of(landing, x, y, samples, margin);
    window.b -= reach;
    window.height += 2 * reach;
    window.pitch = pitch;
    return window;
  }

  /// The slant of the line of the detector column `a`, which counts from Landing::whole.
  [[nodiscard]] FF_HD float slant_at(float a) const {
    return (a * landing.depth.z - landing.column.z) * Landing::inverse_of(column - a * depth);
  }

  /// The rays' length between two planes, for a pixel of the block.
  FF_HD static float pixel_weight(const GatherPass& pass, int a, int b, int layer) {
    return pass.views[pass.block.first[2] + layer].step_length(
        pass.block.first[0] + a + static_cast<double>(pass.pixel_offset[0]),
        pass.block.first[1] + b + static_cast<double>(pass.pixel_offset[1]));
  }
};

}  // namespace ff::tomo::upright
