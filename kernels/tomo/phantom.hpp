// The exact projections of ellipsoids, and a detector that counts photons.
// Lengths are in voxels, which equal pixels; the origin is the volume's middle.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/core/ellipsoids.hpp"
#include "kernels/core/random.hpp"

namespace ff::tomo {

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

using ff::loops::subsample_offset;
using ff::loops::subsamples;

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
