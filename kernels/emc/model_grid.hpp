// Where a detector's pixels meet the model. The model is an intensity on a grid in reciprocal space
// q. It has one or more modes, which are separate volumes or 2-D classes. A slice W is what a mode
// in one orientation predicts for the detector's pixels.
#pragma once

#include <cmath>

#include "kernels/core/array.hpp"

namespace ff::emc {

/// In voxels from q = 0.
struct Point {
  float x, y, z;
};

FF_HD inline float squared_length(Point p) {
  return p.x * p.x + p.y * p.y + p.z * p.z;
}

struct alignas(16) Pixel {
  Point position;
  float correction;  ///< c, the factor from the model's intensity to this pixel's
};

/// A rotation matrix, by rows.
struct RotationMatrix {
  Point x, y, z;

  FF_HD Point operator()(Point p) const {
    return {x.x * p.x + x.y * p.y + x.z * p.z, y.x * p.x + y.y * p.y + y.z * p.z,
            z.x * p.x + z.y * p.y + z.z * p.z};
  }
};

/// One explanation of a frame: a mode in an orientation. EMC gives each frame a probability for
/// each hypothesis.
struct Hypothesis {
  RotationMatrix rotation;  ///< from the detector to the model
  int mode;
  int number;    ///< its index over all ranks, which results report
  float weight;  ///< its rotation's quadrature weight
  bool rotates;  ///< false for a mode with one fixed orientation, to which no symmetry applies
};

/// One mode's voxels, [x, y, z].
struct ModelGrid {
  static constexpr int longest_side = 1025;  // voxels are counted in 32 bits

  int side;
  int depth;     ///< the side, or 1 for a 2-D class
  float center;  ///< the index of q = 0
  bool nearest;  ///< take the nearest voxel; otherwise interpolate linearly

  [[nodiscard]] FF_HD Index voxels() const { return Index{side} * side * depth; }

  [[nodiscard]] FF_HD Point position(int voxel) const {
    const auto from_center = [&](int index) { return static_cast<float>(index) - center; };
    return {from_center(voxel / depth / side), from_center(voxel / depth % side),
            depth > 1 ? from_center(voxel % depth) : 0};
  }

  /// The voxel at or before a point, and the point's fractional offset from it along each axis.
  struct Cell {
    int first;  ///< negative off the grid
    Point past;
  };

  [[nodiscard]] FF_HD Cell cell_of(Point point) const {
    const float origin = nearest ? center + 0.5F : center;
    const float x = point.x + origin;
    const float y = point.y + origin;
    const float z = depth > 1 ? point.z + origin : 0.0F;
    const auto end = static_cast<float>(nearest ? side : side - 1);
    const bool inside = x >= 0 && y >= 0 && z >= 0 && x < end && y < end && z < end;
    if (!inside) return {-1, {}};
    const int i = static_cast<int>(x);
    const int j = static_cast<int>(y);
    const int k = static_cast<int>(z);
    return {(i * side + j) * depth + k,
            {x - static_cast<float>(i), y - static_cast<float>(j), z - static_cast<float>(k)}};
  }

  /// Calls visit(voxel, weight) for the voxels around a point, and for none if it is off the grid.
  template <class Visit>
  FF_HD void around(Point point, Visit visit) const {
    const Cell cell = cell_of(point);
    const int first = cell.first;
    if (first < 0) return;
    if (nearest) return visit(first, 1.0F);

    const float dx = cell.past.x;
    const float dy = cell.past.y;
    const float dz = cell.past.z;
    const auto along_z = [&](int voxel, float weight) {
      visit(voxel, weight * (1 - dz));
      if (depth > 1) visit(voxel + 1, weight * dz);
    };
    along_z(first, (1 - dx) * (1 - dy));
    along_z(first + depth, (1 - dx) * dy);
    along_z(first + side * depth, dx * (1 - dy));
    along_z(first + (side + 1) * depth, dx * dy);
  }

  [[nodiscard]] FF_HD float read(const float* volume, Point point) const {
    if (nearest) {  // with no arithmetic on the value, a GPU need not wait for it here
      const int voxel = cell_of(point).first;
      return voxel < 0 ? 0 : volume[voxel];
    }
    float value = 0;
    around(point, [&](int voxel, float weight) { value += weight * volume[voxel]; });
    return value;
  }
};

/// The slices W of a model [mode, x, y, z] on a detector.
struct Slicer {
  ModelGrid grid;
  const float* model;
  const Pixel* pixels;

  [[nodiscard]] FF_HD float intensity(const Hypothesis& hypothesis, Point position) const {
    return grid.read(model + hypothesis.mode * grid.voxels(), hypothesis.rotation(position));
  }

  FF_HD float operator()(const Hypothesis& hypothesis, int number) const {
    return pixels[number].correction * intensity(hypothesis, pixels[number].position);
  }
};

}  // namespace ff::emc
