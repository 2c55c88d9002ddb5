// Test objects made of ellipsoids. Lengths are in voxels, and the origin is the volume's middle.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/core/array.hpp"

namespace ff {

/// Its axes lie along x, y and z.
struct Ellipsoid {
  float x, y, z;
  float radius_x, radius_y, radius_z;
  float value;

  /// The squared distance from the middle, in radii.
  [[nodiscard]] FF_HD float square_at(float at_x, float at_y, float at_z) const {
    const float dx = (at_x - x) / radius_x;
    const float dy = (at_y - y) / radius_y;
    const float dz = (at_z - z) / radius_z;
    return dx * dx + dy * dy + dz * dz;
  }
};

enum class Profile : std::uint8_t {
  solid,     ///< `value` inside, times the covered fraction of a voxel on the surface
  gaussian,  ///< `value` exp(-square_at / 2)
};

/// Fills `slab` [z, y, x] with the sum of the ellipsoids. Its first slice lies at height first_z.
void draw_ellipsoids(const std::vector<Ellipsoid>& ellipsoids, Profile profile, float first_z,
                     const View<float>& slab);

/// From fractions of the volume's sides to voxels, with all values times `value`.
std::vector<Ellipsoid> scaled(std::vector<Ellipsoid> shapes, const Shape& volume, float value);

/// An asymmetric object with a shell, holes and beads, which nearly fills the volume.
std::vector<Ellipsoid> specimen(const Shape& volume, float shell_value);

namespace loops {

/// A voxel or pixel is sampled at this many points along x and y, or along the row.
constexpr int subsamples = 4;

FF_HD inline float subsample_offset(int number) {
  return (static_cast<float>(number) + 0.5F) / subsamples - 0.5F;
}

struct DrawVoxel {
  const Ellipsoid* ellipsoids;
  Index count;
  Profile profile;
  float first_z;
  Index ny;
  Index nx;
  float* slab;
  FF_HD void operator()(Index i) const {
    const Index slice = i / nx / ny;
    const float x = static_cast<float>(i % nx) - 0.5F * static_cast<float>(nx - 1);
    const float y = static_cast<float>(i / nx % ny) - 0.5F * static_cast<float>(ny - 1);
    const float z = first_z + static_cast<float>(slice);
    float sum = 0;
    for (const Ellipsoid* shape = ellipsoids; shape != ellipsoids + count; ++shape) {
      sum +=
          shape->value * (profile == Profile::gaussian ? std::exp(-0.5F * shape->square_at(x, y, z))
                                                       : share_inside(*shape, x, y, z));
    }
    slab[i] = sum;
  }

  FF_HD static float share_inside(const Ellipsoid& shape, float x, float y, float z) {
    if (std::fabs(x - shape.x) > shape.radius_x + 1 ||
        std::fabs(y - shape.y) > shape.radius_y + 1 || std::fabs(z - shape.z) > shape.radius_z) {
      return 0;
    }
    int inside = 0;
    for (int j = 0; j < subsamples; ++j) {
      for (int k = 0; k < subsamples; ++k) {
        inside += shape.square_at(x + subsample_offset(k), y + subsample_offset(j), z) < 1 ? 1 : 0;
      }
    }
    return static_cast<float>(inside) / (subsamples * subsamples);
  }
};

}  // namespace loops
}  // namespace ff
