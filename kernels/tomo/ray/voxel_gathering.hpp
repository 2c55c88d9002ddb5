// What one view adds to one voxel, for both back ends. Each view's geometry is first restated in
// float64 relative to the corner of a tile of voxels. The numbers that remain are small enough for
// float32.
#pragma once

#include "kernels/tomo/ray/ray_views.hpp"

namespace ff::tomo {

/// The arguments of one launch that back-projects a block (columns, rows, views) into some slices.
struct GatherPass {
  const DetectorMap* maps;
  const RayView* views;
  Block block;
  int size[3];  ///< x, y, z
  int first_slice;
  float voxel_offset[3];  ///< of the point from its voxel's centre
  float pixel_offset[2];  ///< of the rays from their pixels' centres, for the transpose
  float gain;
  const float* peak;  ///< as for staged_unit, on the device
  Field field;        ///< the inverse displacement field
  float* slices;
};

/// A DetectorMap for one tile: it takes voxels relative to the tile's corner, and gives pixels
/// relative to `whole`, the block's pixel in which that corner lands.
struct Landing {
  Form<float> column;
  Form<float> row;
  Form<float> depth;
  float whole[2];

  Landing() = default;

  FF_HD Landing(const GatherPass& pass, const DetectorMap& map, const double (&corner)[3]) {
    const double deep = map.depth.at(corner[0], corner[1], corner[2]);
    depth = {static_cast<float>(map.depth.x), static_cast<float>(map.depth.y),
             static_cast<float>(map.depth.z), static_cast<float>(deep)};
    const auto restate = [&](const Form<double>& form, int place) {
      const double value = form.at(corner[0], corner[1], corner[2]);
      const float near = std::floor(
          limited(static_cast<float>(value) * inverse_of(depth.constant), -0x1p17F, 0x1p17F));
      whole[place] = near - static_cast<float>(pass.block.first[place]);
      const double origin = static_cast<double>(near) + pass.pixel_offset[place];
      return Form<float>{static_cast<float>(form.x - origin * map.depth.x),
                         static_cast<float>(form.y - origin * map.depth.y),
                         static_cast<float>(form.z - origin * map.depth.z),
                         static_cast<float>(value - origin * deep)};
    };
    column = restate(map.column, 0);
    row = restate(map.row, 1);
  }

  /// 1 / value, but finite for a voxel that lies beside the source.
  FF_HD static float inverse_of(float value) {
#ifdef __CUDA_ARCH__
    return __fdividef(value, value * value + 1e-24F);
#else
    return value / (value * value + 1e-24F);
#endif
  }

  [[nodiscard]] FF_HD Spot spot_of(float x, float y, float z, float& magnification) const {
    magnification = inverse_of(depth.at(x, y, z));
    return {{whole[0], whole[1]},
            {column.at(x, y, z) * magnification, row.at(x, y, z) * magnification}};
  }
};

/// ASTRA's back-projection: the detector, interpolated where the voxel lands.
struct VoxelDriven {
  Landing landing;
  float weight;
  int key;
  float blend;

  VoxelDriven() = default;

  FF_HD VoxelDriven(const GatherPass& pass, int view, const double (&corner)[3])
      : landing(pass, pass.maps[view], corner),
        weight(pass.maps[view].weight),
        key(pass.views[view].moment.key),
        blend(pass.views[view].moment.blend) {}

  template <class Stack>
  [[nodiscard]] FF_KERNEL float gather(const Stack& stack, int layer, float x, float y,
                                       float z) const {
    float magnification = 0;
    const float value = stack.at(layer, landing.spot_of(x, y, z, magnification));
    return weight * magnification * magnification * value;
  }
};

/// The transpose of Joseph's method, as a sum over the pixels whose rays pass a voxel.
///
/// Take the pixel that lies (i, j) columns and rows from where the voxel lands, and let e be the
/// main component of its ray's direction. In the voxel's plane, that ray passes at (n_a, n_b) / e
/// from the voxel, where n = N (i, j) for a 2 x 2 matrix N. So its weight is
///   max(0, e - |n_a|) max(0, e - |n_b|) length / e^2,
/// with the ray's length between two planes. The factor length / e^2 depends on the pixel alone,
/// and is applied when the block is staged.
struct Transposed {
  Landing landing;
  Form<float> matrix[2][2];  ///< N
  float main[3];             ///< e per column, per row, and at the landing's whole pixel

  Transposed() = default;

  FF_HD Transposed(const GatherPass& pass, int number, const double (&corner)[3])
      : landing(pass, pass.maps[number], corner) {
    const RayView& view = pass.views[number];
    // With d the direction from the source to the voxel, N's entry for axis a and index i is d_main
    // u_a - d_a u_main. For index j, v replaces u.
    const auto towards_corner = [&](int place) {
      const int axis = axis_at(view.main, place);
      const double beyond_x = axis == 1 ? corner[1] : corner[2];
      return view.direction[place] +
             view.spread * ((axis == 0 ? corner[0] : beyond_x) - view.pixel[place]);
    };
    for (int place = 0; place < 2; ++place) {
      for (int side = 0; side < 2; ++side) {
        const double* const step = side == 0 ? view.u : view.v;
        const auto per = [&](int axis) {
          const double own = axis == axis_at(view.main, place) ? -step[2] : 0;
          return static_cast<float>(view.spread * (axis == view.main ? step[place] : own));
        };
        matrix[place][side] = {
            per(0), per(1), per(2),
            static_cast<float>(towards_corner(2) * step[place] - towards_corner(place) * step[2])};
      }
    }
    const auto pixel = [&](int place) {
      return static_cast<double>(landing.whole[place]) + pass.block.first[place] +
             pass.pixel_offset[place];
    };
    main[0] = static_cast<float>(view.spread * view.u[2]);
    main[1] = static_cast<float>(view.spread * view.v[2]);
    main[2] = static_cast<float>(view.direction_at(2, pixel(0), pixel(1)));
  }

  /// length / e^2, for a pixel of the block.
  FF_HD static float pixel_weight(const GatherPass& pass, int a, int b, int layer) {
    const RayView& view = pass.views[pass.block.first[2] + layer];
    const double column = pass.block.first[0] + a + static_cast<double>(pass.pixel_offset[0]);
    const double row = pass.block.first[1] + b + static_cast<double>(pass.pixel_offset[1]);
    const double direction[3] = {view.direction_at(0, column, row),
                                 view.direction_at(1, column, row),
                                 view.direction_at(2, column, row)};
    const auto e = static_cast<float>(direction[2]);
    return view.length_of(direction) / (e * e * e);
  }

  template <class Stack>
  [[nodiscard]] FF_KERNEL float gather(const Stack& stack, int layer, float x, float y,
                                       float z) const {
    float unused = 0;
    const Spot spot = landing.spot_of(x, y, z, unused);
    const float n[2][2] = {{matrix[0][0].at(x, y, z), matrix[0][1].at(x, y, z)},
                           {matrix[1][0].at(x, y, z), matrix[1][1].at(x, y, z)}};
    const float e = main[2] + main[0] * spot.offset[0] + main[1] * spot.offset[1];

    // A box around the pixels with |n_a|, |n_b| < e. It has no bounds only for a voxel that lies
    // beside the source, where no pixel sees it.
    const float spans[2] = {std::fabs(n[1][1]) + std::fabs(n[0][1]),
                            std::fabs(n[1][0]) + std::fabs(n[0][0])};
    const float room = std::fabs(n[0][0] * n[1][1] - n[0][1] * n[1][0]) -
                       std::fabs(main[0]) * spans[0] - std::fabs(main[1]) * spans[1];
    const float scale = room > 0 ? e * Landing::inverse_of(room) : 0;
    float first[2];
    float end[2];
    for (int side = 0; side < 2; ++side) {
      const float edge = static_cast<float>(stack.size[side]) - spot.whole[side];
      first[side] =
          limited(std::ceil(spot.offset[side] - scale * spans[side]), -spot.whole[side], edge);
      end[side] = limited(spot.offset[side] + scale * spans[side], first[side], edge);
    }

    float sum = 0;
    // NOLINTBEGIN(bugprone-float-loop-counter): they count in whole numbers, which are exact
    for (float row = first[1]; row < end[1]; row += 2) {
      for (float column = first[0]; column < end[0]; column += 2) {
        const Quad quad = stack.quad(layer, spot.whole[0] + column, spot.whole[1] + row);
        const auto weight = [&](float beside, float below) {
          const float i = column - spot.offset[0] + beside;
          const float j = row - spot.offset[1] + below;
          const float own = main[0] * i + (main[1] * j + e);
          return positive_part(own - std::fabs(n[0][0] * i + n[0][1] * j)) *
                 positive_part(own - std::fabs(n[1][0] * i + n[1][1] * j));
        };
        sum += weight(0, 0) * quad.first + weight(1, 0) * quad.beside + weight(0, 1) * quad.below +
               weight(1, 1) * quad.last;
      }
    }
    // NOLINTEND(bugprone-float-loop-counter)
    return sum;
  }
};

/// A voxel's displacement between two key fields: from + blend change. It is reloaded only when a
/// view lies between other keys than the view before.
struct VoxelPath {
  Shift from;
  Shift change;

  FF_HD void load(const Field& field, int key, float x, float y, float z) {
    from = FieldReader(field, {key, 0}).at(x, y, z);
    change = plus(FieldReader(field, {key, 1}).at(x, y, z), -1, from);
  }
};

template <class Stack>
FF_KERNEL inline float gather_moved(const VoxelDriven& view, const VoxelPath& path,
                                    const Stack& stack, int layer, float x, float y, float z) {
  const float time = view.blend;
  return view.gather(stack, layer, x + path.from.x + time * path.change.x,
                     y + path.from.y + time * path.change.y,
                     z + path.from.z + time * path.change.z);
}

}  // namespace ff::tomo
