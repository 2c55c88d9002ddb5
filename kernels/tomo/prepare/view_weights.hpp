// The weights that filtered back-projection applies before its filter (cosine, Parker and
// offset-detector weights), and the mask of its field of view.
#pragma once

#include <cmath>

#include "kernels/core/array.hpp"
#include "kernels/tomo/fixed_point.hpp"

namespace ff::tomo {

/// The ray of the pixel that lies (row, column) from the detector's middle is middle + column u +
/// row v. The components point towards the axis, along the source's path, and along the axis.
struct ViewRays {
  float middle[3];
  float u[3];
  float v[3];
  float facing[3];  ///< a pixel's weight is its ray's cosine with this
  float turned;     ///< radians since the first view of a short scan
  float axis;       ///< the column onto which the rotation axis projects, from the middle
};

struct ScanWeights {
  bool parker;
  float half_fan;  ///< Parker's weights cover pi + 2 half_fan
  float overlap;   ///< of an offset scan: the columns from the near edge to the axis, signed; or 0
};

/// In place on projections [view, row, column], whose first row lies `first_row` from the middle.
void weigh_pixels(const View<const ViewRays>& rays, ScanWeights scan, float first_row,
                  const View<float>& projections);

/// The arrays hold x, y and z. Lengths are in any one unit.
struct Cylinder {
  float first_voxel[3];  ///< from a point of the axis
  float voxel[3];
  float axis[3];  ///< a unit vector
  float radius;
};

void zero_outside(const Cylinder& cylinder, const View<float>& slab);

namespace loops {

struct WeighPixel {
  const ViewRays* views;
  ScanWeights scan;
  float first_row;
  unsigned rows;
  unsigned columns;
  float* projections;

  /// The caller keeps i under 2^32, so that the divisions take 32 bits.
  FF_HD void operator()(Index i) const {
    const unsigned line = static_cast<unsigned>(i) / columns;
    const ViewRays& view = views[line / rows];
    const float column = static_cast<float>(static_cast<unsigned>(i) - line * columns) -
                         0.5F * static_cast<float>(columns - 1);
    const float row = first_row + static_cast<float>(line % rows);
    float ray[3];
    float square = 0;
    float facing = 0;
    for (int axis = 0; axis < 3; ++axis) {
      ray[axis] = view.middle[axis] + column * view.u[axis] + row * view.v[axis];
      square += ray[axis] * ray[axis];
      facing += ray[axis] * view.facing[axis];
    }
    float weight = std::fabs(facing) / std::sqrt(square);
    if (scan.parker) weight *= parker(view.turned, std::atan2(ray[1], ray[0]));
    if (scan.overlap != 0)
      weight *= 1 + std::sin(pi / 2 * limited((column - view.axis) / scan.overlap, -1, 1));
    projections[i] *= weight;
  }

  static constexpr float pi = 3.14159265F;

  /// Parker's weight. A short scan measures the ray at view angle `turned` and fan angle `fan`
  /// again at (turned + pi - 2 fan, -fan), and the two weights sum to 1.
  [[nodiscard]] FF_HD float parker(float turned, float fan) const {
    const float left = pi + 2 * scan.half_fan - turned;
    float sine = 1;
    if (turned < 2 * (scan.half_fan + fan)) {
      sine = std::sin(pi / 4 * turned / (scan.half_fan + fan));
    } else if (left < 2 * (scan.half_fan - fan)) {
      sine = left > 0 ? std::sin(pi / 4 * left / (scan.half_fan - fan)) : 0;
    }
    return left < -1e-5F ? 0 : sine * sine;
  }
};

struct ZeroOutside {
  Cylinder cylinder;
  Index ny;
  Index nx;
  float* slab;
  FF_HD void operator()(Index i) const {
    const Index index[3] = {i % nx, i / nx % ny, i / nx / ny};
    float square = 0;
    float along = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const float place =
          cylinder.first_voxel[axis] + static_cast<float>(index[axis]) * cylinder.voxel[axis];
      square += place * place;
      along += place * cylinder.axis[axis];
    }
    if (square - along * along > cylinder.radius * cylinder.radius) slab[i] = 0;
  }
};

}  // namespace loops
}  // namespace ff::tomo
