// Views of any geometry, as the ray projector's kernels take them. Positions are indices of the
// whole volume and the whole detector.
#pragma once

#include "kernels/tomo/ray/displacement.hpp"

namespace ff::tomo {

/// A view's main axis is the axis of the volume along which its rays step, from one plane of voxels
/// to the next. This returns the volume's axis (x 0, y 1, z 2) for each axis of a stack of such
/// planes: `place` 0 and 1 lie within a plane, and 2 is the main axis.
FF_HD constexpr int axis_at(int main, int place) {
  if (place == 2) return main;
  return place < main ? place : place + 1;
}

/// From pixels to rays. Its vectors have their components in the order of axis_at.
struct RayView {
  double pixel[3];      ///< the centre of row 0, column 0
  double u[3];          ///< from one column to the next
  double v[3];          ///< from one row to the next
  double direction[3];  ///< of that pixel's ray; at the detector's middle, component 2 is 1
  double spread;        ///< the direction grows by spread (column u + row v); 0 for parallel rays
  float sides[3];       ///< of a voxel, as fractions of the longest
  int main;
  Moment moment;

  [[nodiscard]] FF_HD double point_at(int place, double column, double row) const {
    return pixel[place] + column * u[place] + row * v[place];
  }
  [[nodiscard]] FF_HD double direction_at(int place, double column, double row) const {
    return direction[place] + spread * (column * u[place] + row * v[place]);
  }

  /// Of a direction, in units of the voxel's longest side.
  [[nodiscard]] FF_HD float length_of(const double (&along)[3]) const {
    float square = 0;
    for (int place = 0; place < 3; ++place) {
      const float part = sides[place] * static_cast<float>(along[place]);
      square += part * part;
    }
    return std::sqrt(square);
  }

  /// Of that pixel's ray between two planes, in the same units.
  [[nodiscard]] FF_HD float step_length(double column, double row) const {
    const double along[3] = {direction_at(0, column, row), direction_at(1, column, row),
                             direction_at(2, column, row)};
    return length_of(along) / static_cast<float>(along[2]);
  }
};

/// A linear function of x, y and z.
template <class T>
struct alignas(16) Form {
  T x;
  T y;
  T z;
  T constant;

  [[nodiscard]] FF_HD T at(T at_x, T at_y, T at_z) const {
    return z * at_z + (y * at_y + (x * at_x + constant));
  }
};

/// The rows of a projection matrix from voxels to pixels. A voxel lands at (column, row) / depth,
/// and is magnified by 1 / depth.
struct DetectorMap {
  Form<double> column;
  Form<double> row;
  Form<double> depth;
  float weight;  ///< of the voxel-driven back-projection, before the magnification
};

/// The part of an array that the kernels read at one time; it is not a CUDA block. It is a stack of
/// layers with zeros around each: planes of voxels across the main axis, or views. Interpolation is
/// linear, so the blocks' results add up to the whole array's.
///
/// Its axes are (a, b, layer): a runs along a layer's lines, and b across them.
struct Block {
  int first[3];
  int size[3];
};

/// A block within a dense array.
template <class T>
struct BlockOf {
  Block block;
  T* data;  ///< at its first element
  Index strides[3];

  [[nodiscard]] FF_HD T& at(int a, int b, int layer) const {
    return data[a * strides[0] + b * strides[1] + layer * strides[2]];
  }
};

/// A position (a, b) in a layer, as whole numbers plus small offsets. Float32 then keeps the
/// fraction's precision at any size.
struct Spot {
  float whole[2];
  float offset[2];
};

/// The values at (a, b), (a + 1, b), (a, b + 1) and (a + 1, b + 1).
struct Quad {
  float first;
  float beside;
  float below;
  float last;
};

/// Bilinear, with float32 weights.
template <class Stack>
FF_KERNEL inline float interpolate(const Stack& stack, int layer, Spot spot) {
  const float a = std::floor(spot.offset[0]);
  const float b = std::floor(spot.offset[1]);
  const Quad quad = stack.quad(layer, spot.whole[0] + a, spot.whole[1] + b);
  const float past = spot.offset[0] - a;
  const float upper = quad.first + past * (quad.beside - quad.first);
  const float lower = quad.below + past * (quad.last - quad.below);
  return upper + (spot.offset[1] - b) * (lower - upper);
}

/// A block in plain memory, with two zeros around each layer. It has fewer than 2^31 values.
struct PaddedStack {
  static constexpr int margin = 2;

  float* data;
  int size[3];
  int line;  ///< both strides are odd, which spreads a ray's samples over the cache's sets
  int layer_stride;

  PaddedStack() = default;
  PaddedStack(float* memory, const Block& block)
      : data(memory),
        size{block.size[0], block.size[1], block.size[2]},
        line((size[0] + 2 * margin) | 1),
        layer_stride(line * ((size[1] + 2 * margin) | 1)) {}

  [[nodiscard]] Index values() const { return Index{layer_stride} * size[2]; }

  [[nodiscard]] FF_HD int index_of(int a, int b, int layer) const {
    return layer * layer_stride + (b + margin) * line + a + margin;
  }

  /// a and b are whole numbers. They may lie any distance outside the block, where the values are
  /// 0.
  [[nodiscard]] FF_HD Quad quad(int layer, float a, float b) const {
    const int i =
        index_of(static_cast<int>(limited(a, -margin, static_cast<float>(size[0]))),
                 static_cast<int>(limited(b, -margin, static_cast<float>(size[1]))), layer);
    return {data[i], data[i + 1], data[i + line], data[i + line + 1]};
  }

  [[nodiscard]] FF_KERNEL float at(int layer, Spot spot) const {
    return interpolate(*this, layer, spot);
  }
};

/// What a staged value is multiplied by to give the true one, from the largest magnitude of those
/// that were staged in float16; 1 without that. The peak lands just under 2^14, so that values down
/// to 2^-27 of it are normal.
FF_HD inline float staged_unit(const float* peak) {
  if (peak == nullptr) return 1;
  const int exponent = ilogbf(*peak);
  return ldexpf(1, (exponent < -100 ? -100 : (exponent > 127 ? 127 : exponent)) - 13);
}

}  // namespace ff::tomo
