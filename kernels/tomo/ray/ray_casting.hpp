// The work along one ray, for both back ends: Joseph's method through a block of the volume.
#pragma once

#include "kernels/tomo/ray/ray_views.hpp"

namespace ff::tomo {

/// The arguments of one launch that casts a ray per pixel through one block, for views that share a
/// main axis.
struct CastPass {
  const RayView* views;
  const int* numbers;  ///< of those views
  int count;
  int main;
  int first_row;
  int rows;
  int columns;
  float offset[2];  ///< of the ray from its pixel's centre, in columns and rows
  float gain;
  const float* peak;  ///< as for staged_unit, on the device
  Block block;
  int planes;  ///< of the whole volume. A ray has a sample in each, before the field moves it.
  Field field;
  float reach[3];  ///< the field's largest shifts, in the order of the block's axes
};

/// A ray meets layer l at (a, b) = start + l step, in the block's own indices.
struct Ray {
  Fixed start[2];
  Fixed step[2];
  int begin;  ///< of the range of layers in which it can meet the block's values
  int end;
  float length;  ///< of the ray between two layers, times the pass's gain

  [[nodiscard]] FF_HD Spot spot_at(int layer) const {
    const Fixed a = start[0] + layer * step[0];
    const Fixed b = start[1] + layer * step[1];
    return {{static_cast<float>(whole_part(a)), static_cast<float>(whole_part(b))},
            {fraction(a), fraction(b)}};
  }
};

/// A ray that misses the block. It has no layers, and samples only zeros if its warp steps it
/// along.
FF_HD inline Ray missing_ray() {
  constexpr Fixed far_away = -(Fixed{1} << 52);
  return {{far_away, far_away}, {0, 0}, 0, 0, 0};
}

/// As Ray, but in float64 and not clipped to the block.
struct Crossing {
  double start[2];
  double step[2];
  float length;
};

FF_HD inline Crossing crossing_of(const CastPass& pass, const RayView& view, int column, int row) {
  const double i = column + static_cast<double>(pass.offset[0]);
  const double j = pass.first_row + row + static_cast<double>(pass.offset[1]);
  const double direction[3] = {view.direction_at(0, i, j), view.direction_at(1, i, j),
                               view.direction_at(2, i, j)};
  const double per_layer = 1 / direction[2];
  const double to_block = pass.block.first[2] - view.point_at(2, i, j);
  Crossing ray{{},
               {},
               pass.gain * staged_unit(pass.peak) * view.length_of(direction) *
                   static_cast<float>(per_layer)};
  for (int place = 0; place < 2; ++place) {
    ray.step[place] = direction[place] * per_layer;
    ray.start[place] =
        view.point_at(place, i, j) + to_block * ray.step[place] - pass.block.first[place];
  }
  return ray;
}

FF_HD inline Ray ray_through(const CastPass& pass, const RayView& view, int column, int row) {
  const auto [start, step, length] = crossing_of(pass, view, column, row);
  const auto first = static_cast<float>(pass.block.first[2]);
  const float beyond = std::ceil(pass.reach[2]);
  float begin = -limited(beyond, 0, first);
  float end = limited(static_cast<float>(pass.block.size[2]) + beyond, 0,
                      static_cast<float>(pass.planes) - first);
  for (int place = 0; place < 2; ++place) {
    // Clip to the layers in which the ray is within `radius` of the block's middle. The radius has
    // half a voxel to spare.
    const float half = 0.5F * static_cast<float>(pass.block.size[place] - 1);
    const float radius = half + 1.5F + pass.reach[place];
    const auto slope = static_cast<float>(step[place]);
    const float layers_per_voxel = 1 / (std::fabs(slope) > 1e-9F ? slope : 1e-9F);
    const float middle = (half - static_cast<float>(start[place])) * layers_per_voxel;
    begin = limited(std::ceil(middle - radius * std::fabs(layers_per_voxel)), begin, end);
    end = limited(std::floor(middle + radius * std::fabs(layers_per_voxel)) + 1, begin, end);
  }
  if (begin >= end) return missing_ray();
  return {{to_fixed(start[0]), to_fixed(start[1])},
          {to_fixed(step[0]), to_fixed(step[1])},
          static_cast<int>(begin),
          static_cast<int>(end),
          length};
}

/// A ray steps in float32 over this many layers, and then restarts from its fixed-point position,
/// so that rounding does not build up.
constexpr int ray_segment = 32;

#ifdef __CUDACC__
#define FF_SUMMING_LOOP _Pragma("unroll 8")
#else
#define FF_SUMMING_LOOP _Pragma("omp simd reduction(+ : sum)")
#endif

/// Adds the line integral to the pixel.
template <class Stack>
struct Integrate {
  Stack stack;
  float* projections;

  FF_KERNEL void operator()(const CastPass&, const RayView&, const Ray& ray, Index pixel) const {
    const float step[2] = {to_float(ray.step[0]), to_float(ray.step[1])};
    float sum = 0;
    for (int first = ray.begin; first < ray.end; first += ray_segment) {
      const Spot from = ray.spot_at(first);
      const int count = ray.end - first < ray_segment ? ray.end - first : ray_segment;
      FF_SUMMING_LOOP
      for (int k = 0; k < count; ++k) {
        const auto steps = static_cast<float>(k);
        sum += stack.at(first + k,
                        {{from.whole[0], from.whole[1]},
                         {from.offset[0] + steps * step[0], from.offset[1] + steps * step[1]}});
      }
    }
    if (sum != 0) projections[pixel] += ray.length * sum;
  }
};

/// Displaces each of the ray's samples by minus the field, and calls visit(layer, spot, weight) for
/// those of the two layers around it that lie in the block.
template <class Visit>
FF_KERNEL inline void walk_deformed(const CastPass& pass, const RayView& view, const Ray& ray,
                                    Visit visit) {
  const Block& block = pass.block;
  const int main = view.main;
  FieldReader field(pass.field, view.moment);
  for (int plane = ray.begin; plane < ray.end; ++plane) {
    Spot spot = ray.spot_at(plane);
    const float a = spot.whole[0] + static_cast<float>(block.first[0]) + spot.offset[0];
    const float b = spot.whole[1] + static_cast<float>(block.first[1]) + spot.offset[1];
    const auto across = static_cast<float>(plane + block.first[2]);
    const float y = main == 0 ? a : b;
    const Shift shift =
        field.at(main == 0 ? across : a, main == 1 ? across : y, main == 2 ? across : b);
    spot.offset[0] -= main == 0 ? shift.y : shift.x;
    spot.offset[1] -= main == 2 ? shift.y : shift.z;
    const float off_z = main == 0 ? shift.x : shift.y;
    const float moved = main == 2 ? -shift.z : -off_z;
    const float layers = std::floor(moved);
    const int layer = plane + static_cast<int>(layers);
    if (layer >= 0 && layer < block.size[2]) visit(layer, spot, 1 - (moved - layers));
    if (layer >= -1 && layer + 1 < block.size[2]) visit(layer + 1, spot, moved - layers);
  }
}

template <class Stack>
struct IntegrateDeformed {
  Stack stack;
  float* projections;

  FF_KERNEL void operator()(const CastPass& pass, const RayView& view, const Ray& ray,
                            Index pixel) const {
    float sum = 0;
    walk_deformed(pass, view, ray, [&](int layer, Spot spot, float weight) {
      sum += weight * stack.at(layer, spot);
    });
    if (sum != 0) projections[pixel] += ray.length * sum;
  }
};

FF_KERNEL inline void add_atomically(float& sum, float value) {
#ifdef __CUDACC__
  atomicAdd(&sum, value);
#else
#pragma omp atomic
  sum += value;
#endif
}

/// The transpose of IntegrateDeformed.
struct ScatterDeformed {
  PaddedStack sums;
  const float* projections;

  FF_KERNEL void operator()(const CastPass& pass, const RayView& view, const Ray& ray,
                            Index pixel) const {
    const float value = ray.length == 0 ? 0 : ray.length * projections[pixel];
    walk_deformed(pass, view, ray, [&](int layer, Spot spot, float weight) {
      const float steps[2] = {std::floor(spot.offset[0]), std::floor(spot.offset[1])};
      const auto a = static_cast<int>(spot.whole[0] + steps[0]);
      const auto b = static_cast<int>(spot.whole[1] + steps[1]);
      if (value == 0 || a < -1 || a >= sums.size[0] || b < -1 || b >= sums.size[1]) return;
      const float past = spot.offset[0] - steps[0];
      const float lower = weight * value * (spot.offset[1] - steps[1]);
      const float upper = weight * value - lower;
      float* const first = sums.data + sums.index_of(a, b, layer);
      add_atomically(first[0], upper * (1 - past));
      add_atomically(first[1], upper * past);
      add_atomically(first[sums.line], lower * (1 - past));
      add_atomically(first[sums.line + 1], lower * past);
    });
  }
};

}  // namespace ff::tomo
