// Objects made of ellipsoids, their exact projections, and a detector that counts photons.
// Lengths are in voxels, which equal pixels; the origin is the volume's middle.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/core/array.hpp"
#include "kernels/core/random.hpp"

namespace ff::tomo {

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
  solid,     ///< `value` inside; a voxel on the surface gets the share of it that is inside
  gaussian,  ///< value exp(-square / 2)
};

/// Fills `slab` [z, y, x] with the sum of the ellipsoids. Its first slice lies at height first_z.
void draw_ellipsoids(const std::vector<Ellipsoid>& ellipsoids, Profile profile, float first_z,
                     const View<float>& slab);

/// Fills frames [view, row, column] with the solid ellipsoids' line integrals, averaged across each
/// pixel. The axis projects to column `center`, and row 0 lies at height first_z.
void project_ellipsoids(const std::vector<Ellipsoid>& ellipsoids,
                        const std::vector<double>& radians, float center, float first_z,
                        const View<float>& frames);

struct Exposure {
  float photons;  ///< per pixel, in the middle of the open beam
  float dark;     ///< counts without beam
  bool noise;
  std::uint64_t seed;
  Index first_frame;  ///< numbers the frames' random streams
};

/// Turns line integrals [frame, row, column] into counts, under a beam that fades to the sides.
void expose(const Exposure& exposure, const View<float>& frames);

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

struct Direction {
  float cos;
  float sin;
};

/// An ellipse with radii a, b casts a shadow of half-width w = |(a cos, b sin)|; the chord at
/// distance q from its middle has the length 2 a b sqrt(w^2 - q^2) / w^2.
struct ProjectPixel {
  const Ellipsoid* ellipsoids;
  Index count;
  const Direction* directions;
  float center;
  float first_z;
  Index rows;
  Index columns;
  float* frames;
  FF_HD void operator()(Index i) const {
    const Direction u = directions[i / columns / rows];
    const float along = static_cast<float>(i % columns) - center;
    const float z = first_z + static_cast<float>(i / columns % rows);
    float sum = 0;
    for (const Ellipsoid* shape = ellipsoids; shape != ellipsoids + count; ++shape) {
      const float section = 1 - shape->square_at(shape->x, shape->y, z);
      if (section <= 0) continue;
      const float a = shape->radius_x;
      const float b = shape->radius_y;
      const float width_squared = a * a * u.cos * u.cos + b * b * u.sin * u.sin;
      for (int k = 0; k < subsamples; ++k) {
        const float q = along + subsample_offset(k) - shape->x * u.cos - shape->y * u.sin;
        const float room = section * width_squared - q * q;
        if (room > 0) sum += shape->value * 2 * a * b * std::sqrt(room) / width_squared;
      }
    }
    frames[i] = sum / subsamples;
  }
};

struct ExposePixel {
  Exposure exposure;
  Index pixels;
  Index columns;
  float* frames;
  FF_HD void operator()(Index i) const {
    const double side =
        (static_cast<double>(i % columns) + 0.5) / static_cast<double>(columns) - 0.5;
    const double mean = exposure.photons * (1 - side * side) * std::exp(-frames[i]);
    const double counts =
        exposure.noise ? poisson(mean, random_words(exposure.seed,
                                                    exposure.first_frame + i / pixels, i % pixels))
                       : mean;
    frames[i] = exposure.dark + static_cast<float>(counts);
  }
};

}  // namespace loops
}  // namespace ff::tomo
